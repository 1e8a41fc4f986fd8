"""Raised and lowered text, written so that it cannot be read as part of a number."""

import re

_DASHES = "-‐‑–−"
_RAISED = dict(
    zip(
        "0123456789+=()abcdefghijklmnoprstuvwxyz" + _DASHES,
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ" + "⁻" * len(_DASHES),
        strict=True,
    )
)
_LOWERED = dict(
    zip(
        "0123456789+=()aehijklmnoprstuvx" + _DASHES,
        "₀₁₂₃₄₅₆₇₈₉₊₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ" + "₋" * len(_DASHES),
        strict=True,
    )
)
_BRACKETED = re.compile(r"\[.*\]")
_MAX_WORDS = 5
"""More than this is small print, and neither an exponent nor an index."""


def superscript(text: str) -> str:
    """`9` as `⁹` and `1,5` as `^(1,5)`. Signs such as `®` and `*` need no raising."""
    if _BRACKETED.fullmatch(text):
        return footnote_mark(text)
    if all(character in _RAISED for character in text):
        return "".join(_RAISED[character] for character in text)
    if not any(character.isalnum() for character in text):
        return text
    return f" {text} " if _is_small_print(text) else f"^({text})"


def subscript(text: str, before: str) -> str:
    """`2` as `₂`. Without such characters: `HbA1c` after a letter, else `_(1c)`."""
    if all(character in _LOWERED for character in text):
        return "".join(_LOWERED[character] for character in text)
    if _is_small_print(text):
        return f" {text} "
    return text if before.isalpha() else f"_({text})"


def footnote_mark(text: str) -> str:
    """`2` as ` [2]`, since a raised mark after a number or a unit would read as a power."""
    return f" [{text.strip('[]() ')}]"


def _is_small_print(text: str) -> bool:
    return sum(word.isalpha() for word in text.split()) > _MAX_WORDS
