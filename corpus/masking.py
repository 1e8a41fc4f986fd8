"""Masking CPR numbers, e-mail addresses and phone numbers. Names and addresses stay.

Every pattern has a bounded length, and so has the context that is read, so time is linear.
"""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from itertools import pairwise

from corpus.document import Kind, Paragraph

MARKS = {"cpr": "[CPR]", "email": "[EMAIL]", "phone": "[PHONE]"}
CONTEXT_CHARACTERS = 60
CONTEXT_ROWS = 10

_DASH = "[-‐‑‒–—−]"
_INITIALS = "[A-ZÆØÅ]{2}"
"""The health service's replacement numbers have these amid their last four characters."""
_CANDIDATE = re.compile(rf"[0-9](?:(?:(?:[ ./()_]|{_DASH}){{0,3}}[0-9]){{7}}|{_INITIALS}[0-9])")
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)

_SPELLED_AT = re.compile(r"[(\[](?:at|a|snabel-?a)[)\]]")
_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%-]{1,64}+(?:'[\w.+%-]{1,64}+)?"
    rf"(?:@| ?{_SPELLED_AT.pattern} ?)"
    r"(?:[^\W_][\w-]{0,62}\.){1,8}[^\W\d_]{2,24}"
)

# Neither end may go on as a longer number, a decimal or a code.
_START = rf"(?<!\d)(?:(?<!\d[.,])|(?<=\d{{8}},))(?<!\d{_DASH})"
_END = rf"(?!\d|[.,]\d{{1,3}}(?!\d)|{_DASH}\d)"
_CPR = re.compile(
    rf"(?<!\d)(?P<day>\d\d)(?P<gap>[ ./-]?)(?P<month>\d\d)(?P=gap)(?P<year>(?:19|20)??\d\d)"
    rf"(?P<joint> ?{_DASH} ?|[ _/.]?)(?:\d{{4}}|\d(?P<initials>{_INITIALS})\d(?![A-Za-z]))"
    r"(?!\d|-[0-9a-fA-F]{4}-)",
    re.ASCII,
)
_PHONE = re.compile(
    r"(?=[\d(+])"  # Rules out most places at once.
    rf"(?P<country>\(\+ ?45\) ?|\(0045\) ?|\+ ?45[ .-]?|(?<![\w.,/-])00 ?45[ -]?)?"
    rf"(?(country)|{_START}(?:(?<![^\W_])|(?<=[Tt]lf)))"
    r"(?P<number>\d\d(?P<gap>[ .-])\d\d(?P=gap)\d\d(?P=gap)\d\d|\d{4}[ -]?\d{4}"
    r"|\d\d \d{3} \d{3}|\d{3} \d\d \d{3}|\d{3} \d{3} \d\d|\d{4} \d\d \d\d(?! \d\d \d\d)"
    r"|\d\d \d\d \d{4}|\d\d \d{6}|\d{3} \d{5})"
    rf"{_END}"
)
_PHONE_WORD = (
    r"(?:tlf|tel|tél|tfn|mob|fax|phone|\w{0,20}telefon|teléfono|mobil|telefax|sími|puh|[τt]ηλ|тел)"
)
_CALL = re.compile(rf"(?i)\b(?:{_PHONE_WORD}|kontakt|ring)")
_FOREIGN_NUMBER = re.compile(r"(?:\+ ?|00)(?!45)[1-9](?:[ ().-]{0,3}\d){7,14}(?!\d)")
_FOREIGN_PHONE = re.compile(
    rf"(?i)((?<![^\W\d]){_PHONE_WORD}[.: ]{{0,4}})\(?{_FOREIGN_NUMBER.pattern}"
)
_PLUS_PHONE = re.compile(
    rf"\+(?<![\w)+]\+)(?<![\d)] \+)(?!45)[1-9]\d{{0,2}}(?: ?\(0\))?(?:[ -]?\d){{6,12}}{_END}"
)


def _before(pattern: str) -> re.Pattern[str]:
    """Finds `pattern` at the end of the text that precedes a number."""
    return re.compile(rf"(?i)(?:{pattern})[ .:#(|=_/-]{{0,4}}$")


_NUMBER = r"(?:[ .-]{0,2}(?:nr|no|nummer|nummeret|numre|number|kode|code|id))?"
_LISTED = r"(?:[.:]{0,2} ?[\d+][\d ]{5,15}(?:/|,|eller|og))*"
"""A name holds for all the numbers that are listed after it."""
_CALLED_CPR = _before(rf"(?:cpr|person(?=[ .-]{{0,2}}[a-z])){_NUMBER}(?:\.? er)?")
_CALLED_PHONE = _before(rf"\b(?:{_PHONE_WORD}{_NUMBER}(?:\.? er)?|ring(?:e|er)?(?: til)?){_LISTED}")
_INVITES_CALL = _before(
    r"\b(?:ring|kontakt|telefon|træffe|henvend|sms)\w*\b[^.]* (?:på|via)(?: nummer| nr)?" + _LISTED
)
_CALLED_PRODUCT = _before(
    rf"\b(?:vare|vnr|batch|lot|ean|gtin|isbn(?:-1[03])?|issn){_NUMBER}(?:\.? er)?{_LISTED}"
)
_CALLED_OTHER = _before(
    rf"(?:\b(?:doi|pmid|cvr|sor|snomed(?: ct)?|sctid|drugid|eudract|iso){_NUMBER}"
    r"|\b(?:produkt|artikel|serie|se|p|mt|konto|ordre|faktura|dok|dokument|sags)[ .-]{0,2}"
    rf"(?:nr|nummer|numre|id))(?:\.? er)?{_LISTED}"
)
_UNIT = (
    r"(?:[mµμunk]?g|[mµμd]l|[el](?!\.)|[mµμn]?mol|mikrogram|gram|ie|iu|enheder|mmhg|[mc]m|kcal|kj"
    r"|kr|kroner|år|uger|dage|timer|stk|celler|patienter)\b|%"
)
_HAS_UNIT = re.compile(rf"(?i) ?(?:{_UNIT})(?![-:])")
_MEASURED = _before(
    rf"[<>≤≥]|[(/](?:{_UNIT})\)?|\b(?:n|uge|uger|dag|dage|måned|alder|vægt|højde|dosis|doser|puls"
    r"|antal|score|placebo|temperatur|blodtryk|\w*værdi(?:er)?|\w*måling(?:er)?|side|sider|kl)"
)
_DOSE_WORD = r"\b(?:\w{0,20}dos(?:is|er|ering)|\w{0,20}insulin)"
_DOSE_HEAD = (
    r"(?:\(|\bi )(?:[mµμ]?g|ml|mmol|ie|enheder)\b"
    r"|\bmorgen\W{1,3}(?:middag|frokost)(?:\W{1,3}(?:aften|nat))*"
)
_HEADS_DOSES = re.compile(rf"(?i){_DOSE_HEAD}|{_DOSE_WORD}:?$")
_CALLED_DOSES = _before(rf"(?:{_DOSE_WORD}|{_DOSE_HEAD})[^\s.,|]*(?: \w+)?")
_ROW_OF_FOUR = re.compile(r"(?:^|[^\d\s+-] )((?:\d{1,3}(?:[.,]\d+)?(?: |$)){4})$")
_FOUR_PAIRS = re.compile(r"[2-9]\d(?: \d\d){3}")
_IN_DECIMAL_OR_DOI = re.compile(r"(?:(?<!\d)\d[.,]|\b10\.\d{4}/\S*)$")
_IN_CODE = re.compile(rf"\d(?:[.,:;/]|{_DASH})$|{_IN_DECIMAL_OR_DOI.pattern}")
_IN_LINK = re.compile(r"(?:https?://|www\.)\S*$")
_NUMBER_PRECEDES = re.compile(r"\d $")
_WARD_OR_HOURS_PRECEDE = re.compile(r"(?:\b\d{4}|\bkl\.? ?[\d.:–-]+) $")
_ANOTHER_PRECEDES = re.compile(r"(?<!\d)(?<!\d[.,/-])(?:\d ?){8}[,/]$")
_NUMBER_FOLLOWS = re.compile(r" \d{1,4}(?![\w.:-])")


def mask(text: str, *, is_figures: bool = False) -> str:
    """`text` with a mark from `MARKS` in place of each find.

    In a row of a table that `is_figures`, four pairs of digits need a name to be a phone number.
    """
    if "@" in text or (("(" in text or "[" in text) and _SPELLED_AT.search(text)):
        text = _EMAIL.sub(MARKS["email"], text)
    digits = text.encode(errors="replace").translate(_ZEROS).count(b"0")
    if digits >= 8 and _CANDIDATE.search(text):
        if _FOREIGN_NUMBER.search(text):
            text = _FOREIGN_PHONE.sub(rf"\1{MARKS['phone']}", text)
        text = _PLUS_PHONE.sub(_mask_plus_phone, mask_address(text))
        text = _PHONE.sub(lambda it: MARKS["phone"] if _is_phone(it, is_figures) else it[0], text)
    return text


def mask_paragraphs(paragraphs: Sequence[Paragraph]) -> Iterator[str]:
    """Their masked texts. In a table, a number is also named by the head of its column."""
    names: dict[int, str] = {}
    for position, paragraph in enumerate(paragraphs):
        if paragraph.kind is not Kind.TABLE_ROW:
            names = {}
        elif not any(map(str.isdigit, paragraph.text)):
            names = _column_names(paragraph.text)
        masked = _mask_row(paragraph.text, names) if names else mask(paragraph.text)
        if not names and MARKS["phone"] in masked and _is_among_figures(paragraphs, position):
            masked = mask(paragraph.text, is_figures=True)
        yield masked


def _is_among_figures(paragraphs: Sequence[Paragraph], position: int) -> bool:
    """For a table with only spaces between its cells. Its head or another row gives it away."""
    if not _ROW_OF_FOUR.search(paragraphs[position].text[-CONTEXT_CHARACTERS:]):
        return False
    above = paragraphs[max(position - CONTEXT_ROWS, 0) : position][::-1]
    for neighbours in (above, paragraphs[position + 1 : position + 1 + CONTEXT_ROWS]):
        for text in (each.text[-CONTEXT_CHARACTERS:] for each in neighbours):
            if not (row := _ROW_OF_FOUR.search(text)):
                if neighbours is above and _HEADS_DOSES.search(text) and not _CALL.search(text):
                    return True
                break
            if not _FOUR_PAIRS.fullmatch(row[1]) and mask(text) == text:
                return True
    return False


def _column_names(head: str) -> dict[int, str]:
    called = _CALLED_DOSES, _CALLED_CPR, _CALLED_PHONE, _CALLED_PRODUCT, _CALLED_OTHER
    return {
        column: f" {found[0].strip(' .:')} "
        for column, cell in enumerate(head.split("|"))
        for pattern in called
        if (found := pattern.search(cell[-CONTEXT_CHARACTERS:]))
    }


def _mask_row(row: str, names: dict[int, str]) -> str:
    """Each name stands before its cell while the row is masked."""
    cells = enumerate(row.split("|"))
    named = "|".join(names.get(column, "") + cell for column, cell in cells)
    cells = enumerate(mask(named).split("|"))
    return "|".join(cell.removeprefix(names.get(column, "")) for column, cell in cells)


def mask_address(url: str) -> str:
    """A web address or file name without CPR numbers. Its other numbers name the document."""
    return _CPR.sub(lambda find: MARKS["cpr"] if _is_cpr(find) else find[0], url)


def mask_emails_in_address(url: str) -> str:
    """For an address that leaves the database, which keeps them to find the document again."""
    masked, finds = _EMAIL.subn(MARKS["email"], url.replace("%40", "@"))
    return masked if finds else url


def count_masks(text: str) -> dict[str, int]:
    return {kind: text.count(mark) for kind, mark in MARKS.items() if mark in text}


def _context(find: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = find.string, find.span()
    return text[max(start - CONTEXT_CHARACTERS, 0) : start], text[end : end + CONTEXT_CHARACTERS]


def _is_date(day: int | str, month: str, year: str) -> bool:
    return 1 <= int(month) <= 12 and 1 <= int(day) <= monthrange(2000 + int(year), int(month))[1]


def _is_cpr(find: re.Match[str]) -> bool:
    """By date and shape. Numbers issued since 2007 need not pass the modulus 11 check."""
    is_raised = int(find["day"]) > 60  # As in the replacement numbers that the CPR office advises.
    if not _is_date(int(find["day"]) - 60 * is_raised, find["month"], find["year"]):
        return False
    (before, after), has_dash = _context(find), find["joint"] not in ("", " ", "_", "/")
    if _CALLED_CPR.search(before):
        return True
    if len(find["year"]) == 4 or find["joint"] == "." or _CALLED_PRODUCT.search(before):
        return False
    if find["gap"]:  # Without the dash, this is a date and a time, or a row of numbers.
        return has_dash and " " not in find["joint"] and not _IN_CODE.search(before)
    is_in_hash = before[-1:].isalpha() and (after[:1].isalpha() or find["initials"])
    is_other = _CALLED_OTHER.search(before) or _IN_DECIMAL_OR_DOI.search(before)
    is_doubtful = is_other or _HAS_UNIT.match(after)
    if is_raised:
        return has_dash and not is_doubtful
    return has_dash or not (is_in_hash or is_doubtful)


def _mask_plus_phone(find: re.Match[str]) -> str:
    is_long = sum(map(str.isdigit, find[0])) >= 9
    return MARKS["phone"] if is_long and not _HAS_UNIT.match(_context(find)[1]) else find[0]


def _is_phone(find: re.Match[str], is_figures: bool) -> bool:
    (before, after), number = _context(find), find["number"]
    if _HAS_UNIT.match(after):
        return False
    if find["country"] or _CALLED_PHONE.search(before):
        return True
    if _INVITES_CALL.search(before):  # Also "Kontakt lægen ved et indtag på 2000-3000".
        return number.count("-") != 1 or _has_phone_shape(number.replace("-", " "))
    if number.count(" ") == 3:
        if " 0" not in number and (is_figures or _CALLED_DOSES.search(before)):
            return False
        before = _WARD_OR_HOURS_PRECEDE.sub("| ", before)
    if " " in number and (_NUMBER_PRECEDES.search(before) or _NUMBER_FOLLOWS.match(after)):
        return False
    if _IN_CODE.search(before) and not _ANOTHER_PRECEDES.search(before):
        return False
    others = _CALLED_PRODUCT, _CALLED_OTHER, _IN_LINK, _MEASURED
    if any(context.search(before) for context in others):
        return False
    return not after[:1].isalpha() and _has_phone_shape(number)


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
        is_round = all(1900 <= group < 2100 or group % 50 == 0 for group in groups)
        return number[4] == " " and not is_round
    steps = {second - first for first, second in pairwise(groups)}
    is_scale = min(steps) > 0 and (len(steps) == 1 or all(group % 5 == 0 for group in groups))
    # Doses often look so, and one phone number in 250.
    is_round = any(all(group % step == 0 for group in groups) for step in (4, 10))
    return len(groups) == 4 and not (is_scale or is_round)
