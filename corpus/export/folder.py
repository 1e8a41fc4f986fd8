"""An export as a whole: its data files, its card and its manifest, from one snapshot."""

import dataclasses
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from corpus.export.card import data_card
from corpus.export.jsonl import write_jsonl
from corpus.export.selection import Excerpt, corpus_checksum, excerpts, exported_verdicts
from corpus.settings.export import ExportSettings, Format
from corpus.statistics import source_statistics
from db.database import Database
from meda_core.errors import require
from meda_core.files import LITTER, atomic_folder, file_checksum
from meda_core.manifest import MANIFEST, TOKENIZER_FOLDER, Manifest
from meda_core.progress import progress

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
        return f"Exported to {self.folder} ({splits})."


def export(
    database: Database, folder: Path, settings: ExportSettings, *, overwrite: bool = False
) -> ExportSummary:
    """Write the paragraphs that have been cleaned and kept, unless `folder` has them already."""
    earlier = _earlier_export(folder)
    described = dataclasses.asdict(settings)
    encoder = _encoder(settings) if settings.format is Format.SHARDS else None
    fingerprint = encoder.fingerprint() if encoder else ""
    if encoder is None:
        del described["tokenizer"], described["row_length"]
    with database.read() as connection:
        checksum = corpus_checksum(connection)
        if earlier is not None:
            same = (earlier.corpus_checksum, earlier.settings) == (checksum, described)
            same &= earlier.tokenizer_fingerprint == fingerprint
            if same and earlier.files == _checksums(folder):
                return ExportSummary(folder, earlier, was_up_to_date=True)
            require(
                overwrite,
                f"{folder} holds another export. Name a new folder, or add --overwrite.",
            )
        statistics = source_statistics(connection, exported_verdicts(settings))
        total = sum(source.paragraphs for source in statistics)
        require(
            total, f"{database.name} holds no text. Add some with `meda crawl` or `meda import`."
        )
        tally: defaultdict[str, Counter[str]] = defaultdict(Counter)
        chosen = _counted(excerpts(connection, settings), tally, total)
        with atomic_folder(folder) as new:
            if encoder:
                from corpus.export.shards import write_shards

                for split, rows in write_shards(new, chosen, encoder, settings.row_length).items():
                    tally[split].update(rows)
            else:
                write_jsonl(new, chosen)
            counts = {split: dict(tally[split]) for split in sorted(tally)}
            (new / CARD).write_bytes(data_card(settings, statistics, counts).encode())
            manifest = Manifest(
                settings=described,
                corpus_checksum=checksum,
                licences={source.source: source.licences for source in statistics},
                counts=counts,
                tokenizer_fingerprint=fingerprint,
                files=_checksums(new),
            )
            manifest.write(new)
            _earlier_export(folder)  # Something may have been saved there meanwhile.
    return ExportSummary(folder, manifest)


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


def _counted(
    chosen: Iterable[Excerpt], tally: defaultdict[str, Counter[str]], total: int
) -> Iterator[Excerpt]:
    with progress("Exporting paragraphs", total) as meter:
        for excerpt in chosen:
            size = len(excerpt.paragraphs)
            tally[excerpt.split].update(documents=1, paragraphs=size, tokens=excerpt.tokens)
            meter.advance(size)
            yield excerpt


def _encoder(settings: ExportSettings) -> "TextEncoder":
    from meda_core.tokenizer import TextEncoder

    encoder = TextEncoder(settings.tokenizer)
    for first, second in (("sål", "sal"), ("10⁹", "109")):
        if encoder.confuses(first, second):
            logger.warning("The tokenizer of %s reads %s as %s.", settings.tokenizer, first, second)
    return encoder
