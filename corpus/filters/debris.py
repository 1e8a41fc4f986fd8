"""What is not text at all: leftovers of layout, of wrong encodings and of programs."""

import re

DAMAGED_SHARE = 0.04
"""Of the words. One lost character does not spoil a long paragraph."""
CODE_SHARE = 0.2
SENTENCE_WORDS = 6
"""So many words stay, however long the ruled line beside them."""
WORDS_PER_ENTRY = 25
"""The most in one line of a table of contents."""

_CLASSES = bytes.maketrans(b"{}<&$_*#~^", b"=====-----")
"""Of bytes: "=" for code and "-" for ruled lines."""
_LOST_SIGN = re.compile(rb"\xef(?:\xbf\xbd|..\xef)")
"""U+FFFD, or private-use characters in a row. Those below U+F000 begin with EE instead."""
_CODE_MARKS = "{}()[]<>=&:"
"""Each match of `_CODE` has one."""
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_QUANTITY = re.compile(
    r"\d,\d|\d\.\d+$"
    r"|\d ?Â?(?:[mµμunk]?g|[mµμd]?l|[mµμnp]?mol|mikrogram|gram|ie|iu|[eu]/l|mmhg|kpa|[mc]m"
    r"|tablet\w*|kapsler|dråber|enheder)\b|\d ?[%°]",
    re.IGNORECASE,
)
_CONTENTS_LINE = re.compile(
    r"(?:(?:[.·_] ?){5}|(?:… ?){2}) ?(?:side |s\. )?(?:[ivx]+$|\d{1,4}(?=$| [A-ZÆØÅ\d]))"
)
# A private-use character on its own is a bullet or a sign from the Symbol font.
_DAMAGE = re.compile(
    r"\ufffd|[\ue000-\uf8ff]{3}|[\ue000-\uefff](?=[^\W\d_])(?<=[^\W\d_].)|\(cid:\d+\)"
    r"|Ã[\xa1-\xbf†˜…‰–œ„ƒŸ]|Â[\xa1-\xbf]|â€"
)
_CODE = re.compile(
    r"[{};] ?}|\) ?{|[(\"']\);|===?|!==?|&&|\) ?=>|\$\(|</\w{1,12}>|<\w{1,12} [\w-]{1,20}=|/>"
    r"|\b(?:var|let|const) \w{1,40} ?=|\bfunction ?\w{0,40}\(|\w\.[a-z]\w{1,40}\(|\": ?[\"{\[\d]"
    r"|[{;] ?[a-z-]{3,30}: ?[^\s;]{1,30}(?=[;}])|&(?:nbsp|amp|quot|lt|gt);|{{|}}|\[\[|\]\]"
)
_SYMBOL_RUN = re.compile(r"(?:[^\w\s] ?|_){5,}")


def is_debris(text: str, is_table_row: bool = False) -> bool:
    """Each pattern is tried only on text that has its characters, which little text has."""
    if not _LETTER_OR_DIGIT.search(text):
        return not is_table_row  # A row may be "+ | ++ | –".
    signs = text.encode().translate(_CLASSES)
    has_sign = 0xEE in signs or (0xEF in signs and _LOST_SIGN.search(signs))
    may_be_damaged = has_sign or "Ã" in text or "Â" in text or "â€" in text or "(cid:" in text
    if may_be_damaged and _is_damaged(text):
        return True
    if is_table_row:
        return False
    if ord("=") in signs and _is_code(text):
        return True
    has_dots = text.count(".") > 2 and ("...." in text or ". . ." in text)
    has_run = has_dots or signs.count(b"---") > 0 or "…" in text or "··" in text
    return has_run and _is_layout(text)


def _is_damaged(text: str) -> bool:
    damage, words = len(_DAMAGE.findall(text)), text.count(" ") + 1
    if damage and _QUANTITY.search(text):
        return damage >= max(3, 5 * DAMAGED_SHARE * words)
    return damage >= max(1, DAMAGED_SHARE * words)


def _is_code(text: str) -> bool:
    least = max(2, CODE_SHARE * (text.count(" ") + 1))
    return sum(map(text.count, _CODE_MARKS)) >= least and len(_CODE.findall(text)) >= least


def _is_layout(text: str) -> bool:
    """A line of a table of contents, or a ruled line. Leaders may also lead to a lab value."""
    if _QUANTITY.search(text):
        return False
    words = len(_WORD.findall(text))
    if (entries := len(_CONTENTS_LINE.findall(text))) and words <= WORDS_PER_ENTRY * entries:
        return True
    return words < SENTENCE_WORDS and 2 * sum(map(len, _SYMBOL_RUN.findall(text))) > len(text)
