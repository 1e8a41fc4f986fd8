"""Recognising a column that tells whose record a row is from."""

import re
from collections.abc import Collection, Sequence

from meda_core.records import Record

CPR = re.compile(r"(?<!\d)(0?[1-9]|[12]\d|3[01])(0[1-9]|1[0-2])\d\d[-– ]?\d{4}(?!\d)")
"""By date and shape: newer numbers have no check digit, and spreadsheets drop a leading zero."""
_PERSON = "patient|person|borger|subject|participant|deltager|forl(ø|oe?)b|pseudonym"
_RECORD = (
    "journal|kontakt|indl(æ|ae)ggelse|notat|note|dokument|document|doc|record|encounter|admission"
    "|hadm|visit|episode|case|study|studie|pseudo"
)
_NUMBER = "id|nr|no|num|number|nummer|key|nøgle|kode|code|hash|ident|identifier|navn|name"
_ID_NAME = re.compile(
    rf"""
      \b(cpr | (mrn|pnr|ssn|pid|lbnr)\b) | cpr\ ?({_NUMBER})?\b
    | ({_PERSON} | \b({_RECORD}|pt|pat|subj)) (en)?s?\ ?({_NUMBER})\b
    | ^((id|nr|anon\w*|pseudo\w*)\ ?)? ({_PERSON}|pt|navn|name) (en|er|s)?$
    """,
    re.VERBOSE,
)
_PLAIN_ID_NAME = re.compile(r"(id|løbe)\ ?(nr|nummer)?")


def find_id_column(records: Sequence[Record], besides: Collection[str]) -> str | None:
    """The first column that is named as an id, or mostly holds CPR numbers."""
    for name in dict.fromkeys(name for record in records for name in record.fields):
        if name in besides:
            continue
        values = [value for record in records if (value := record.text(name))]
        words = " ".join(re.findall(r"[^\W\d_]+", name))
        if values and (
            _ID_NAME.search(words)
            # A plain `id` numbers the rows, unless it repeats.
            or (_PLAIN_ID_NAME.fullmatch(words) and len(set(values)) < len(values))
            or 2 * sum(bool(CPR.fullmatch(value)) for value in values) >= len(values)
        ):
            return name
    return None


def id_key(value: str) -> str:
    """The same for `010190-1234`, `0101901234` and a spreadsheet's `101901234.0`."""
    key = re.sub(r"[.,]0$", "", value.casefold())
    key = re.sub(r"\D", "", key) if CPR.fullmatch(key) else key.replace(" ", "")
    return key.lstrip("0") or value[:1]
