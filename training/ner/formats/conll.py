"""CoNLL: a token and its tag to a line. Its documents get a sentence to a line."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.text_files import read_lines, suffix_of
from training.ner.formats.entries import Claim, Entry, name_of
from training.ner.formats.offsets import BOM

SUFFIXES = (".conll", ".conllu", ".iob", ".iob1", ".iob2", ".bio", ".bioes", ".bilou")
DOCUMENT_TOKENS = 250
"""Where a file marks no documents, one ends with the sentence that reaches this many."""
UNTYPED = "ENTITY"
"""The label where tags are a bare `B` and `I`."""
_TAG = re.compile(r"O|([BIESLUM])(?:[-_](.+))?")
_INDEX = re.compile(r"\d+([-.]\d+)?")
_NEW_DOCUMENT = re.compile(r"-DOCSTART-|#\s*newdoc\b(?:\s+id\s*=(.*))?")
_TEXT = re.compile(r"#\s*text\s*=(.*)")
_CHUNKS = {"B-NP", "I-NP"}
"""CoNLL-2003 has a column of phrases in the same scheme as its entities."""
_HEADERS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags"}
_CONLLU_WIDTH = 10
_TAG_IN_MISC = re.compile(r"\b(?:name|NER?)=([^|]+)")
"""CoNLL-U has no column for it, so DaNE and others put it among the last one's features."""
_SAMPLE_LINES = 5_000


@dataclass(frozen=True, slots=True)
class _Columns:
    separator: str | None
    width: int
    token: int
    tag: int | None
    plainly_tagged: bool
    """Beyond chance, unlike a note that says `Vitamin B-12`."""

    def is_comment(self, line: str, cells: Sequence[str]) -> bool:
        """`#` can be a token too."""
        if not line.startswith("#"):
            return False
        if self.token or len(cells) != self.width or _TEXT.match(line):
            return True
        return self.tag is not None and not _TAG.fullmatch(cells[self.tag])

    def is_token(self, cells: Sequence[str]) -> bool:
        """Not CoNLL-U's ranges and empty nodes, nor a token that is only spacing."""
        if self.token:
            return bool(cells[0]) and not re.fullmatch(r"\d+[-.]\d+", cells[0])
        return bool(cells[0]) and (self.tag is None or list(cells) != ["O"])


@dataclass(slots=True)
class _Sentence:
    opens: str | None = None
    """Where a document starts here: its id, or an empty one."""
    text: str = ""
    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)


def is_conll(path: Path) -> bool:
    """By its name or, as with a `train.txt`, by a column of tags."""
    suffix = suffix_of(path)
    return suffix in SUFFIXES or (suffix != ".xlsx" and _columns(path).plainly_tagged)


def read(path: Path, prefix: str = "", *, annotated: bool = True) -> Iterator[Entry]:
    columns = _columns(path)
    require(
        columns.tag is not None or not annotated,
        f"{path} has no column of tags such as O, B-DISEASE and I-DISEASE. Add one.",
    )
    for number, sentences in enumerate(_documents(path, columns), 1):
        lines, claims, offset = [], [], 0
        for sentence in sentences:
            line, starts = _spaced(sentence)
            for first, last, label in _runs(sentence.tags):
                piece = offset + starts[first], offset + starts[last] + len(sentence.tokens[last])
                claims.append(Claim(str(path), (piece,), label))
            lines.append(line)
            offset += len(line) + 1
        name = sentences[0].opens or f"{prefix}{number}"
        yield Entry(f"{path}, document {number}", name, "\n".join(lines), claims)


def _lines(path: Path) -> Iterator[str]:
    return (line.lstrip(BOM).strip(" \t\r\n") for line in read_lines(path))


def _cells(line: str, separator: str | None) -> list[str]:
    cells = [cell.strip(" ") for cell in re.split(separator or "[ \t]+", line)]
    if len(cells) == _CONLLU_WIDTH and (tag := _TAG_IN_MISC.search(cells[-1])):
        cells[-1] = tag[1]
    return cells


def _columns(path: Path) -> _Columns:
    sample = (line[:1000] for line in islice(_lines(path), _SAMPLE_LINES))
    lines = [line for line in sample if line and not line.startswith(("#", "-DOCSTART-"))]
    separator = "\t+" if 2 * sum("\t" in line for line in lines) > len(lines) else None
    rows = [_cells(line, separator) for line in lines]
    width = max(widths := Counter(map(len, rows)), key=widths.__getitem__, default=1)
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))

    def mostly(pattern: re.Pattern[str], column: int) -> bool:
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in columns[column]) > len(rows)

    token = int(width > 2 and mostly(_INDEX, 0))
    tags = [n for n in range(token + 1, width) if mostly(_TAG, n)]
    # A column of single letters, such as an annotator's initial, has no `O` and no type.
    tags = [n for n in tags if any(cell == "O" or len(cell) > 2 for cell in columns[n])]
    tag = min(
        tags,
        key=lambda n: (not _CHUNKS.isdisjoint(columns[n]), columns[n].count("O")),
        default=None,
    )
    plain = tag is not None and len(rows) > 2 and "O" in columns[tag]
    return _Columns(separator, width, token, tag, plain)


def _documents(path: Path, columns: _Columns) -> Iterator[list[_Sentence]]:
    """Unmarked ones grow from one sentence, so that a small file still has several to split."""
    # Many tools write one mark at the top, whatever the file holds.
    marked = len(list(islice(filter(_NEW_DOCUMENT.match, _lines(path)), 2))) > 1
    held, tokens, number = list[_Sentence](), 0, 1
    for sentence in _sentences(path, columns):
        full = tokens >= DOCUMENT_TOKENS or len(held) >= number
        if held and (sentence.opens is not None if marked else full):
            yield held
            held, tokens, number = [], 0, number + 1
        held.append(sentence)
        tokens += len(sentence.tokens)
    if held:
        yield held


def _sentences(path: Path, columns: _Columns) -> Iterator[_Sentence]:
    sentence = _Sentence()
    for number, line in enumerate(_lines(path), 1):
        cells, mark = _cells(line, columns.separator), _NEW_DOCUMENT.match(line)
        if (mark or not line) and sentence.tokens:
            yield sentence
            sentence = _Sentence()
        if mark:
            sentence.opens = name_of(mark[1] or "")
        elif columns.is_comment(line, cells):
            sentence.text = text[1].strip() if (text := _TEXT.match(line)) else sentence.text
        elif columns.is_token(cells):
            fits = len(cells) == columns.width
            tag = cells[columns.tag] if fits and columns.tag else "O"
            if number == 1 and tag.lower() in _HEADERS:
                continue
            if not (fits and _TAG.fullmatch(tag)):
                raise UserError(
                    f"{path}, line {number}: expected {columns.width} columns, with a token and "
                    "a tag such as O or B-DISEASE. Correct the line."
                )
            sentence.tokens.append(cells[columns.token])
            sentence.tags.append(tag)
    if sentence.tokens:
        yield sentence


def _spaced(sentence: _Sentence) -> tuple[str, list[int]]:
    """The sentence as written where its `# text` agrees with the tokens, and where each starts."""
    starts, end = [], 0
    for token in sentence.tokens:
        start = sentence.text.find(token, end)
        if start < 0 or sentence.text[end:start].strip():
            break
        starts.append(start)
        end = start + len(token)
    if len(starts) == len(sentence.tokens) and end == len(sentence.text):
        return sentence.text, starts
    starts = [0]
    for token in sentence.tokens:
        starts.append(starts[-1] + len(token) + 1)
    return " ".join(sentence.tokens), starts


def _runs(tags: Sequence[str]) -> list[tuple[int, int, str]]:
    """First token, last token and label. One rule reads IOB1, IOB2, BIOES and BILOU."""
    runs: list[tuple[int, int, str]] = []
    unfinished = None
    for number, tag in enumerate(tags):
        prefix, label = tag[0], tag[2:] or UNTYPED
        if prefix in "IMEL" and label == unfinished:
            runs[-1] = (runs[-1][0], number, label)
        elif prefix != "O":
            runs.append((number, number, label))
        unfinished = label if prefix in "BIM" else None
    return runs
