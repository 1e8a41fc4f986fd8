"""brat's standoff format: each `NAME.txt` has its mentions in `NAME.ann`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from meda_core.errors import UserError, require
from meda_core.text_files import read_lines
from training.ner.formats.distemist import BREAK
from training.ner.formats.entries import Claim, Entry, parse_offset
from training.ner.formats.offsets import BOM, Finding, Tally
from training.ner.formats.plain import by_name, children, files_under, read_exactly
from training.ner.mentions import Document

_MENTION = re.compile(r"T\S*\s+(\S+)\s+(\d+ +\d+(?: *; *\d+ +\d+)*)(?:[\t ](.*))?", re.DOTALL)
_ANNOTATION = re.compile(r"[TREAMN#*]\S*\t|[TREAMN#]\d+ ")
_PIECE = re.compile(rf"(?:(?!{BREAK.pattern}).)+")
_UNSAFE_NAME = re.compile(r"^(\.|~\$|__MACOSX|$)|[/\\\x00-\x1f]")
"""Would leave the folder, or be passed over when the folder is read."""
_NAME_BYTES = 250
_NOTE = "#{0}\tAnnotatorNotes T{0}\tconfidence "


def read(path: Path, tally: Tally) -> Iterator[Entry]:
    """From a folder or one `.ann` file. A text without one is unannotated, and left out."""
    files = list(files_under(path, ".txt", ".ann")) if path.is_dir() else children(path.parent)
    texts = {file.with_suffix(""): file for file in files if file.suffix.lower() == ".txt"}
    annotations = [file for file in files if file.suffix.lower() == ".ann"]
    for name, file in by_name(annotations if path.is_dir() else [path]).items():
        text = texts.pop(file.with_suffix(""), None)
        yield Entry(str(file), name, read_exactly(text) if text else None, _claims(file))
    tally[Finding.UNANNOTATED] += len(texts) if path.is_dir() else 0


def write(document: Document, folder: Path) -> None:
    name = document.name
    require(
        not _UNSAFE_NAME.search(name) and len(name.encode(errors="replace")) <= _NAME_BYTES,
        f"{name!r} cannot be the name of a file. Rename the text, or write TSV or JSONL.",
    )
    for suffix, content in ((".txt", document.text), (".ann", "".join(_lines(document)))):
        try:
            with (folder / f"{name}{suffix}").open("x", encoding="utf-8", newline="") as stream:
                stream.write(content)
        except FileExistsError:
            raise UserError(f"Two texts would be written to {name}{suffix}. Rename one.") from None


def is_predicted(annotations: Path) -> bool:
    """Whether each mention still has its confidence, and their numbers have no gap."""
    lines = list(read_lines(annotations))
    return len(lines) % 2 == 0 and all(
        mention.startswith(f"T{number}\t") and note.startswith(_NOTE.format(number))
        for number, (mention, note) in enumerate(zip(lines[::2], lines[1::2], strict=True), 1)
    )


def _claims(path: Path) -> list[Claim]:
    claims: list[Claim] = []
    may_go_on = False
    for number, ended in enumerate(read_lines(path), 1):
        origin, line = f"{path}, line {number}", ended.rstrip("\r\n").lstrip(f"{BOM} ")
        if match := _MENTION.fullmatch(line):
            offsets = [parse_offset(each, origin) for each in re.findall(r"\d+", match[2])]
            pieces = tuple(zip(offsets[::2], offsets[1::2], strict=True))
            claims.append(Claim(origin, pieces, match[1], match[3] or ""))
            may_go_on = len(claims[-1].quoted) < offsets[-1] - offsets[0] and len(pieces) == 1
        elif _ANNOTATION.match(line) and not line.startswith("T"):
            may_go_on = False
        elif may_go_on and not _ANNOTATION.match(line):
            # Some converters quote a span with its line breaks.
            claims[-1] = replace(claims[-1], quoted=f"{claims[-1].quoted} {line}")
        elif line.strip():
            raise UserError(
                f"{origin}: not a brat annotation. A mention is T1, a tab, "
                "its label, start and end, a tab and its text."
            )
    return claims


def _lines(document: Document) -> Iterator[str]:
    """brat wants a span that crosses lines as one piece for each line."""
    for number, mention in enumerate(document.mentions, 1):
        pieces = list(_PIECE.finditer(document.text, mention.off0, mention.off1))
        offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        label = "_".join(mention.label.split())
        yield f"T{number}\t{label} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n"
        yield f"{_NOTE.format(number)}{mention.confidence:.4f}\n"
