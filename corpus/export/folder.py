"""An export as a whole: its data files, its card and its manifest, from one snapshot."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus.cleaning import is_current, stored_settings
from corpus.export.card import data_card, overlap_note
from corpus.export.evaluation import read_evaluation_sets, without_overlaps
from corpus.export.excerpt import Excerpt
from corpus.export.ledger import is_recorded, record_export
from corpus.export.overlap import OverlapIndex
from corpus.export.selection import choice, corpus_checksum, excerpts, licence_key
from corpus.export.tally import Tally
from corpus.export.text import write_text
from corpus.settings.export import ExportSettings, Format
from db.database import Database
from meda_core.errors import UserError, require
from meda_core.files import LITTER, atomic_folder, discard_leftovers, file_checksum
from meda_core.manifest import MANIFEST, TOKENIZER_FOLDER, Manifest

if TYPE_CHECKING:
    from meda_core.tokenizer import TextEncoder

logger = logging.getLogger(__name__)

CARD = "README.md"


@dataclass(frozen=True, slots=True)
class ExportSummary:
    folder: Path
    manifest: Manifest
    was_up_to_date: bool = False

    def __str__(self) -> str:
        if self.was_up_to_date:
            return f"{self.folder} is up to date."
        splits = "; ".join(
            f"{split}: {sizes['documents']:,} documents, {sizes['tokens']:,} tokens"
            + (f", {sizes['rows']:,} rows" if "rows" in sizes else "")
            for split, sizes in self.manifest.counts.items()
        )
        overlap = f"\n{overlap_note(self.manifest.dropped)}"
        overlap *= "evaluation_sets" in self.manifest.settings
        return f"Exported to {self.folder} ({splits}).{overlap}"


def export(
    database: Database, folder: Path, settings: ExportSettings, *, overwrite: bool = False
) -> ExportSummary:
    """Write the paragraphs that have been cleaned and kept, unless `folder` has them already."""
    earlier = _earlier_export(folder)
    index = read_evaluation_sets(settings.evaluation_sets) if settings.evaluation_sets else None
    described = _described(settings, index)
    encoder = _encoder(settings) if settings.format is Format.SHARDS else None
    fingerprint = encoder.fingerprint() if encoder else ""
    similarity = stored_settings(database).similarity
    with database.read() as connection:
        if not is_current(connection):
            logger.warning(
                "The corpus has changed since it was cleaned, so this export may lack some text. "
                "Export again with --overwrite when other commands have ended."
            )
        chosen, checksum = choice(connection, settings), corpus_checksum(connection)
        tally = Tally()
        text = excerpts(connection, settings, chosen, similarity, tally)
        if index:
            text = without_overlaps(text, index, tally)
        if earlier is not None:
            same = (earlier.corpus_checksum, earlier.settings) == (checksum, described)
            same &= earlier.tokenizer_fingerprint == fingerprint
            if same and earlier.files == _checksums(folder):
                if not is_recorded(connection, folder):
                    record_export(database, folder, folder, {each.document.id for each in text})
                discard_leftovers(folder)
                return ExportSummary(folder, earlier, was_up_to_date=True)
            require(
                overwrite,
                f"{folder} holds another export. Name a new folder, or add --overwrite.",
            )
        with atomic_folder(folder) as new:
            _write_data(new, text, settings, encoder, tally)
            if not tally.documents:
                raise _nothing_to_export(database, tally, is_all=chosen is None)
            statistics = tally.statistics()
            counts = {split: dict(tally.splits[split]) for split in sorted(tally.splits)}
            dropped = _in_order(tally.dropped)
            (new / CARD).write_bytes(data_card(settings, statistics, counts, dropped).encode())
            manifest = Manifest(
                settings=described,
                corpus_checksum=checksum,
                licences={source.source: source.licences for source in statistics},
                counts=counts,
                dropped=dropped,
                tokenizer_fingerprint=fingerprint,
                files=_checksums(new),
            )
            manifest.write(new)
            _earlier_export(folder)  # Something may have been saved there meanwhile.
            ids = {document.id for own in tally.documents.values() for document in own}
            record_export(database, folder, new, ids)
    return ExportSummary(folder, manifest)


def _described(settings: ExportSettings, index: OverlapIndex | None) -> dict[str, Any]:
    """The settings that shape the files, in one spelling. Evaluation sets appear as a checksum."""
    described = dataclasses.asdict(settings)
    if settings.format is not Format.SHARDS:
        del described["tokenizer"], described["row_length"]
    if not settings.keep_filtered:  # Exports of version 1 lack it, and may be up to date.
        del described["keep_filtered"]
    described |= {
        "sources": sorted(set(settings.sources)),
        "licences": sorted(set(map(licence_key, settings.licences))),
        "evaluation_sets": [index.checksum()] if index else [],
    }
    return {name: value for name, value in described.items() if value != []}


def _write_data(
    folder: Path,
    text: Iterable[Excerpt],
    settings: ExportSettings,
    encoder: "TextEncoder | None",
    tally: Tally,
) -> None:
    if encoder is None:
        write_text(folder, tally.counting(text), settings)
        return
    from corpus.export.shards import write_shards

    for split, rows in write_shards(folder, tally.counting(text), encoder, settings).items():
        tally.splits[split].update(rows)


def _nothing_to_export(database: Database, tally: Tally, *, is_all: bool) -> UserError:
    if reasons := sum(tally.dropped.values(), Counter[str]()):
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        return UserError(f"No text is left to export: every paragraph was dropped ({counts}).")
    if is_all:
        remedy = "Add some with `meda crawl` or `meda import`."
        return UserError(f"{database.name} holds no text. {remedy}")
    return UserError("None of the chosen sources has text under the chosen licences.")


def _in_order(counts: Mapping[str, Counter[str]]) -> dict[str, dict[str, int]]:
    return {name: dict(sorted(counts[name].items())) for name in sorted(counts)}


def _earlier_export(folder: Path) -> Manifest | None:
    """Refuses a folder with anything in it that meda did not write."""
    require(not folder.is_file(), f"{folder} is a file. Name a new folder.")
    manifest = Manifest.read(folder) if (folder / MANIFEST).exists() else None
    own = {MANIFEST, TOKENIZER_FOLDER, *manifest.files} if manifest else set()
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        edited = manifest and name == CARD and file_checksum(path) != manifest.files.get(CARD)
        require(
            path.name in LITTER or (name in own and not edited),
            f"{path} is not part of an export as meda wrote it. Move it, or name a new folder.",
        )
    return manifest


def _checksums(folder: Path) -> dict[str, str]:
    return {
        path.relative_to(folder).as_posix(): file_checksum(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.name not in {MANIFEST, *LITTER}
    }


def _encoder(settings: ExportSettings) -> "TextEncoder":
    from meda_core.tokenizer import TextEncoder

    encoder = TextEncoder(settings.tokenizer)
    for first, second in (("sål", "sal"), ("10⁹", "109")):
        if encoder.confuses(first, second):
            logger.warning("The tokenizer of %s reads %s as %s.", settings.tokenizer, first, second)
    return encoder
