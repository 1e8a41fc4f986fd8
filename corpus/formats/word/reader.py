"""A DOCX file to paragraphs: its body, and then its notes."""

from dataclasses import replace

from corpus.document import Paragraph
from corpus.formats.extracted import Extracted
from corpus.formats.package import Element, Package, resolve
from corpus.formats.word.elements import attribute
from corpus.formats.word.markup import Writer
from corpus.formats.word.numbering import Numbering
from corpus.formats.word.styles import Styles
from corpus.formats.word.symbols import UNKNOWN
from corpus.html.blocks import paragraphs_of
from corpus.html.parsing import parse
from meda_core.errors import require
from meda_core.normal_form import normalise


def read_docx(data: bytes) -> Extracted:
    package = Package(data)
    of_package = _related(package, "")
    main = of_package.get("officeDocument", "word/document.xml")
    parts = _related(package, main)
    writer = Writer(
        Styles(_part(package, parts.get("styles", "word/styles.xml"))),
        Numbering(_part(package, parts.get("numbering", "word/numbering.xml"))),
    )
    paragraphs = list(_paragraphs(writer.blocks(package.xml(main))))
    notes = {
        (kind, attribute(note, "id")): note
        for kind in {kind for kind, _ in writer.cited}
        if (root := _part(package, parts.get(f"{kind}s", f"word/{kind}s.xml"))) is not None
        for note in root
    }
    for key, number in list(writer.cited.items()):
        if key in notes and (found := _paragraphs(writer.blocks(notes[key]))):
            paragraphs += [replace(found[0], text=f"[{number}] {found[0].text}"), *found[1:]]
    remarks = []
    if "aFChunk" in parts:
        remarks.append("It embeds other files, which are not read. Open and save it in Word.")
    require(
        paragraphs,
        " ".join(["holds no text.", *(remarks or ["If it is a scan, run it through OCR first."])]),
    )
    if unknown := sum(paragraph.text.count(UNKNOWN) for paragraph in paragraphs):
        remarks.append(f"{unknown:,} of its signs are not known, and stand as {UNKNOWN}.")
    facts = _part(package, of_package.get("core-properties", "docProps/core.xml"))
    title = "" if facts is None else normalise(facts.findtext("{*}title") or "")
    return Extracted(paragraphs=tuple(paragraphs), title=title, notes=tuple(remarks))


def _related(package: Package, name: str) -> dict[str, str]:
    """The parts that a part refers to, by the last word of the relation's type."""
    folder, _, file = name.rpartition("/")
    root = _part(package, f"{folder}/_rels/{file}.rels".lstrip("/"))
    return {
        relation.get("Type", "").rpartition("/")[2]: resolve(name, relation.get("Target", ""))
        for relation in (() if root is None else root)
    }


def _part(package: Package, name: str) -> Element | None:
    return package.xml(name) if name in package else None


def _paragraphs(markup: str) -> tuple[Paragraph, ...]:
    body = parse(f"<!doctype html>{markup}").body
    return paragraphs_of(body) if body else ()
