"""Fonts that draw other signs than the characters stored: in Symbol, `mg` reads as `µg`."""

_PRIVATE_OFFSET = 0xF000
"""Word stores such a font's codes as they are, or this much higher."""
_SYMBOL = {
    0x20: " !∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
    0x60: "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}~",
    0xA1: "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵",
    0xC0: "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√·¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
    0xF1: "⟩∫",
}
_WINGDINGS = {
    0x20: " ",
    0x28: "☎",
    0x4A: "☺",
    0x4C: "☹",
    0x6C: "●○■□□□□",
    0x9F: "•",
    0xA7: "▪☐",
    0xD8: "➢",
    0xDF: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⇔",
    0xFB: "✗✓☒☑",
}
_FONTS = {
    font: {start + n: sign for start, signs in ranges.items() for n, sign in enumerate(signs)}
    for font, ranges in {"symbol": _SYMBOL, "wingdings": _WINGDINGS}.items()
}
_PRIVATE = {code + _PRIVATE_OFFSET: sign for code, sign in _FONTS["symbol"].items()}
UNKNOWN = "\ufffd"


def as_drawn(text: str, font: str) -> str:
    """The signs that the reader sees. A sign that is not known comes as `UNKNOWN`."""
    font = font.lower()
    if font not in _FONTS and not font.startswith(("wingdings", "webdings")):
        # Text that was pasted keeps its private codes and loses its font.
        return text.translate(_PRIVATE) if max(text, default="") >= chr(_PRIVATE_OFFSET) else text
    signs = _FONTS.get(font, {0x20: " "})
    return "".join(
        signs.get(ord(character) & 0xFF, UNKNOWN)
        if ord(character) & ~0xFF in (0, _PRIVATE_OFFSET) and not character.isspace()
        else character
        for character in text
    )
