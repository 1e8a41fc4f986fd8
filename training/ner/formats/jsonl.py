"""A document to a JSON line, with a list of its spans. Also other tables of bare texts."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from meda_core.errors import UserError, require
from meda_core.records import JSONL_SUFFIXES, open_table, suffix_of
from meda_core.tables.header import name_key, spellings
from meda_core.tables.jsonl import jsonl_rows
from meda_core.tables.table import cell_text, single_value
from training.classify.data_settings import column
from training.ner.formats.entries import Claim, Entry, name_of, parse_confidence, parse_offset
from training.ner.mentions import Document, Mention

SUFFIXES = (*JSONL_SUFFIXES, ".json")
_TEXT = (*spellings(column("text")), "texto")
_NAME = ("id", "filename", "doc_id", "document_id")
_LISTS = ("mentions", "spans", "entities", "ents", "annotations", "labels", "label")
_START = ("off0", "start", "start_offset", "start_char", "begin")
_END = ("off1", "end", "end_offset", "end_char")
_LABEL = ("label", "type", "entity_group", "entity", "tag", "labels")
_QUOTED = ("span", "text", "mention")
_SURROGATE = re.compile("[\ud800-\udfff]")
"""JSON can spell half of a character, which no UTF-8 file can hold."""


def read(path: Path, prefix: str = "", *, annotated: bool = True) -> Iterator[Entry]:
    """A text without an id is named by its number in the file."""
    if suffix_of(path) in SUFFIXES:
        rows = jsonl_rows(path, lambda problem: require(False, problem))
    else:
        rows = open_table(path, [_TEXT], keep_spaces=True).rows()
    filled = (row for row in rows if "".join(map(cell_text, row.cells)).strip() or row.json)
    for number, row in enumerate((row for row in filled if not row.repeats_header()), 1):
        origin = f"{path}, {row.place}"
        fields = dict(zip(map(name_key, row.names), row.cells, strict=True))
        has_text = bool(fields.keys() & _TEXT)
        require(
            has_text or (annotated and fields.keys() >= {"id", "mentions"}),
            f"{origin}: there is no 'text'. Give each line one.",
        )
        text, name = (
            _SURROGATE.sub("\ufffd", single_value(_first(fields, keys), path, row.place, keys[0]))
            for keys in (_TEXT, _NAME)
        )
        claims = [_claim(span, origin) for span in _spans(fields, origin)] if annotated else []
        yield Entry(
            origin, name_of(name) or f"{prefix}{number}", text if has_text else None, claims
        )


def line_of(document: Document) -> str:
    mentions = [asdict(mention) for mention in document.mentions]
    fields = {"id": document.name, "text": document.text, "mentions": mentions}
    return json.dumps(fields, ensure_ascii=False) + "\n"


def textless_line(name: str, mentions: Iterable[Mention]) -> str:
    """Enough for scoring, and with no word of the text."""
    places = [{k: v for k, v in asdict(each).items() if k != "span"} for each in mentions]
    return json.dumps({"id": name, "mentions": places}, ensure_ascii=False) + "\n"


def _first(fields: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _spans(fields: Mapping[str, Any], origin: str) -> list[Any]:
    """The first list that has any. A `label` of another kind is a class of the whole text."""
    for key in _LISTS:
        value = fields.get(key)
        if isinstance(value, list) and any(isinstance(each, list | dict) for each in value):
            return value
        require(
            not value or key.startswith("label"),
            f"{origin}: '{key}' is not a list of spans with a start, an end and a label.",
        )
    return []


def _claim(span: object, origin: str) -> Claim:
    if isinstance(span, list) and len(span) in (3, 4):
        span = dict(zip(("start", "end", "label", "text"), span, strict=False))
    fields = {name_key(key): value for key, value in span.items()} if isinstance(span, dict) else {}
    start, end, label, quoted = (_first(fields, keys) for keys in (_START, _END, _LABEL, _QUOTED))
    if isinstance(label, list) and len(label) == 1:
        label = label[0]
    if start is None or end is None or not isinstance(label, str | int):
        raise UserError(
            f"{origin}: a span lacks its start, its end or a single label. "
            'Write it as {"start": 0, "end": 4, "label": "DISEASE"}.'
        )
    return Claim(
        origin,
        ((parse_offset(start, origin), parse_offset(end, origin)),),
        str(label).strip(),
        quoted if isinstance(quoted, str) else "",
        parse_confidence(_first(fields, ("confidence", "score")), origin),
    )
