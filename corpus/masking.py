"""Masking CPR numbers, e-mail addresses and phone numbers. Names and addresses stay.

Every pattern has a bounded length, and so has the context that is read, so time is linear.
"""

import re
from calendar import monthrange
from itertools import pairwise

MARKS = {"cpr": "[CPR]", "email": "[EMAIL]", "phone": "[PHONE]"}
CONTEXT_CHARACTERS = 60

_DASH = "[-‐‑‒–—−]"
_EIGHT_DIGITS = re.compile(rf"[0-9](?:(?:[ ./()_]|{_DASH}){{0,3}}[0-9]){{7}}")
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)

_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]{1,64}(?:'[\w.+%-]{1,64})?(?:@| ?[(\[]at[)\]] ?)"
    r"(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}"
)

# Neither end may go on as a longer number, a decimal or a code.
_START = rf"(?<!\d)(?<!\d[.,])(?<!\d{_DASH})"
_END = rf"(?!\d|[.,]\d{{1,3}}(?!\d)|{_DASH}\d)"
_CPR = re.compile(
    rf"(?<!\d)(?P<day>\d\d)(?P<gap>[ ./-]?)(?P<month>\d\d)(?P=gap)(?P<year>(?:19|20)??\d\d)"
    rf"(?P<joint> ?{_DASH} ?|[ _/]?)\d{{4}}(?!\d|-[0-9a-fA-F]{{4}}-)",
    re.ASCII,
)
_PHONE = re.compile(
    rf"(?P<country>\(\+ ?45\) ?|\(0045\) ?|\+ ?45[ .-]?|(?<![\w.,/-])00 ?45[ -]?)?"
    rf"(?(country)|{_START}(?:(?<![^\W_])|(?<=[Tt]lf)))"
    r"(?P<number>\d\d(?P<gap>[ .-])\d\d(?P=gap)\d\d(?P=gap)\d\d|\d{4}[ -]?\d{4}"
    r"|\d\d \d{3} \d{3}|\d{3} \d\d \d{3}|\d{3} \d{3} \d\d|\d{4} \d\d \d\d|\d\d \d\d \d{4})"
    rf"{_END}"
)
_PHONE_WORD = (
    r"(?:tlf|tel|tél|tfn|mob|fax|phone|\w{0,20}telefon|teléfono|mobil|telefax|sími|puh|[τt]ηλ|тел)"
)
_FOREIGN_PHONE = re.compile(
    rf"(?i)((?<![^\W\d]){_PHONE_WORD}[.: ]{{0,4}})"
    r"\(?(?:\+ ?|00)(?!45)[1-9](?:[ ().-]{0,3}\d){7,14}(?!\d)"
)


def _before(pattern: str) -> re.Pattern[str]:
    """Finds `pattern` at the end of the text that precedes a number."""
    return re.compile(rf"(?i)(?:{pattern})[ .:#(|=_/-]{{0,4}}$")


_NUMBER = r"(?:[ .-]{0,2}(?:nr|no|nummer|nummeret|numre|number|kode|code|id))?"
_CALLED_CPR = _before(rf"(?:cpr|person){_NUMBER}(?:\.? er)?")
_CALLED_PHONE = _before(
    rf"(?:\b{_PHONE_WORD}{_NUMBER}(?:\.? er)?|\bring(?:e|er)?(?: til)?"
    r"|\b(?:ring|kontakt|telefon|træffe|henvend|sms)\w*\b[^.]* (?:på|via)(?: nummer| nr)?"
    r")(?:[.:]{0,2} [\d +]{8,16}(?:/|,|eller|og))?"
)
_CALLED_PRODUCT = _before(
    rf"\b(?:vare|vnr|batch|lot|ean|gtin|isbn(?:-1[03])?|issn){_NUMBER}(?:\.? er)?"
)
_CALLED_OTHER = _before(
    rf"(?:\b(?:doi|pmid|cvr|sor|snomed(?: ct)?|sctid|drugid|eudract|iso){_NUMBER}"
    r"|\b(?:produkt|artikel|serie|se|p|mt|konto|ordre|faktura|dok|dokument|sags)[ .-]{0,2}"
    r"(?:nr|nummer|id))(?:\.? er)?"
)
_UNIT = (
    r"(?:[mµμunk]?g|[mµμd]?l|[mµμn]?mol|mikrogram|gram|ie|iu|e|enheder|mmhg|[mc]m|kcal|kj|kr"
    r"|kroner|år|uger|dage|timer|stk|celler|patienter)\b|%"
)
_HAS_UNIT = re.compile(rf"(?i) ?(?:{_UNIT})(?![-:])")
_MEASURED = _before(
    rf"[<>≤≥]|[(/](?:{_UNIT})\)?|\b(?:n|uge|uger|dag|dage|måned|alder|vægt|højde|dosis|doser|puls"
    r"|antal|score|placebo|temperatur|blodtryk|\w*værdi(?:er)?|\w*måling(?:er)?|side|sider|kl)"
)
_IN_DECIMAL_OR_DOI = re.compile(r"(?:\d[.,]|\b10\.\d{4}/\S*)$")
_IN_CODE = re.compile(rf"\d(?:[.,:;/]|{_DASH})$|{_IN_DECIMAL_OR_DOI.pattern}")
_IN_LINK = re.compile(r"(?:https?://|www\.)\S*$")
_NUMBER_PRECEDES = re.compile(r"\d $")
_NUMBER_FOLLOWS = re.compile(r" \d{1,4}(?![\w.:-])")


def mask(text: str) -> str:
    """`text` with a mark from `MARKS` in place of each find."""
    if "@" in text or "(at)" in text or "[at]" in text:
        text = _EMAIL.sub(MARKS["email"], text)
    digits = text.encode(errors="replace").translate(_ZEROS).count(b"0")
    if digits >= 8 and _EIGHT_DIGITS.search(text):
        text = _FOREIGN_PHONE.sub(rf"\1{MARKS['phone']}", text)
        text = mask_address(text)
        text = _PHONE.sub(lambda find: MARKS["phone"] if _is_phone(find) else find[0], text)
    return text


def mask_address(url: str) -> str:
    """A web address or file name without CPR numbers. Its other numbers name the document."""
    return _CPR.sub(lambda find: MARKS["cpr"] if _is_cpr(find) else find[0], url)


def count_masks(text: str) -> dict[str, int]:
    return {kind: text.count(mark) for kind, mark in MARKS.items() if mark in text}


def _context(find: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = find.string, find.span()
    return text[max(start - CONTEXT_CHARACTERS, 0) : start], text[end : end + CONTEXT_CHARACTERS]


def _is_date(day: str, month: str, year: str) -> bool:
    return 1 <= int(month) <= 12 and 1 <= int(day) <= monthrange(2000 + int(year), int(month))[1]


def _is_cpr(find: re.Match[str]) -> bool:
    """By date and shape. Numbers issued since 2007 need not pass the modulus 11 check."""
    if not _is_date(find["day"], find["month"], find["year"]):
        return False
    (before, after), has_dash = _context(find), find["joint"] not in ("", " ", "_", "/")
    if _CALLED_CPR.search(before):
        return True
    if len(find["year"]) == 4 or _CALLED_PRODUCT.search(before):
        return False
    if find["gap"]:  # Without the dash, this is a date and a time, or a row of numbers.
        return has_dash and " " not in find["joint"] and not _IN_CODE.search(before)
    is_in_hash = before[-1:].isalpha() and after[:1].isalpha()
    is_other = _CALLED_OTHER.search(before) or _IN_DECIMAL_OR_DOI.search(before)
    return has_dash or not (is_in_hash or is_other or _HAS_UNIT.match(after))


def _is_phone(find: re.Match[str]) -> bool:
    before, after = _context(find)
    if _HAS_UNIT.match(after):
        return False
    if find["country"] or _CALLED_PHONE.search(before):
        return True
    if " " in find["number"] and (_NUMBER_PRECEDES.search(before) or _NUMBER_FOLLOWS.match(after)):
        return False
    others = _CALLED_PRODUCT, _CALLED_OTHER, _IN_CODE, _IN_LINK, _MEASURED
    if any(context.search(before) for context in others):
        return False
    return not after[:1].isalpha() and _has_phone_shape(find["number"])


def _has_phone_shape(number: str) -> bool:
    """Whether eight digits that nothing names are unlike a date, a range and a row of figures."""
    if number[0] in "01" or "-" in number or "." in number:
        return False
    groups = list(map(int, number.split()))
    if len(groups) == 1:
        day_first = number[4:6] in ("19", "20") and _is_date(number[:2], number[2:4], number[4:])
        year_first = number[:2] == "20" and _is_date(number[6:], number[4:6], number[:4])
        return not (day_first or year_first or number.endswith("00000"))
    if len(groups) == 2:
        return not all(1900 <= group < 2100 or group % 50 == 0 for group in groups)
    steps = {second - first for first, second in pairwise(groups)}
    is_scale = min(steps) > 0 and (len(steps) == 1 or all(group % 5 == 0 for group in groups))
    return len(groups) == 4 and not is_scale
