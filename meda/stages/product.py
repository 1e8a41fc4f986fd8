"""Stages that write a folder or a file under the project's `out`, and references to them."""

import itertools
import json
import logging
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from meda.stages.receipts import Checksums, Receipt, files_under
from meda.stages.stage import Context, Stage
from meda_core.errors import UserError, require
from training.embed.paths import STEM

if TYPE_CHECKING:
    from meda_core.tokenizer import TextEncoder

logger = logging.getLogger(__name__)

_RECORDS = (".md", ".png", ".jsonl", ".tsv")


def is_leader() -> bool:
    """Under torchrun, one process speaks and writes for all."""
    return os.environ.get("RANK", "0") == "0"


@dataclass(frozen=True, slots=True)
class Input:
    typed: str
    location: str
    """A path from the current folder, or a model's name on the hub."""
    stage: "Product | None" = None
    """The stage that writes it."""
    hint: str = ""
    """The stage that may have been meant, for when it cannot be found."""

    @property
    def path(self) -> Path:
        return Path(self.location)

    @property
    def probe(self) -> str:
        """A name that tells vectors from a transformer, also before they have been made."""
        is_folder = self.stage and self.stage.kind == "embed" and self.path == self.stage.path
        return f"{self.location}/{STEM}.bin" if is_folder else self.location

    def encoder(self) -> "TextEncoder":
        from meda_core.tokenizer import TextEncoder

        try:
            return TextEncoder(self.location)
        except UserError as error:
            raise UserError(f"{self.hint} {error}".lstrip()) from error


@dataclass(kw_only=True, eq=False)
class Product(Stage):
    marker: ClassVar[str] = ""
    """The file that shows a folder to be this kind of stage's."""
    path: Path

    def inputs(self) -> list[Input]:
        raise NotImplementedError

    def sources(self, context: Context) -> dict[str, Any]:
        """All that decides the result, under the names that the user knows."""
        raise NotImplementedError

    def make(self, context: Context) -> str:
        raise NotImplementedError

    def output(self) -> str:
        """A checksum that stands for the finished output. Empty if there is none."""
        return self.checksums.of(self.path, files_under(self.path))

    @cached_property
    def receipt(self) -> Receipt:
        return Receipt.read(self.path)

    @cached_property
    def checksums(self) -> Checksums:
        return Checksums(dict(self.receipt.checksums))

    def needs(self) -> list[Stage]:
        return [each.stage for each in self.inputs() if each.stage]

    def changes(self, context: Context) -> list[str]:
        now, then = json.loads(json.dumps(self.sources(context))), self.receipt.sources
        return [name for name in now | then if now.get(name) != then.get(name)]

    def reason(self, context: Context) -> str:
        if not (output := self.output()):
            return "it is unfinished" if self.path.exists() else "it has not been made yet"
        if output != self.receipt.output:
            return f"there is no record of what {self.path}, as it is now, was made from"
        changes = self.changes(context)
        return f"{', '.join(changes)} changed" if changes else ""

    def check(self, context: Context) -> None:
        if self.marker:
            require(
                (self.path / self.marker).exists()
                or not any(map(Path.is_file, files_under(self.path))),
                f"{self.path} holds other files. Move them, or give the stage another name.",
            )
        for each in self.inputs():
            if (stage := each.stage) and stage not in context.due:
                remedy = f"First type `meda run --only {stage.name}`."
                if is_made := stage.output():
                    remedy = f"Put it back, or move {stage.path} away to have all of it made again."
                require(
                    is_made if each.path == stage.path else each.path.exists(),
                    f"{each.path} {'is gone' if is_made else 'has not been made'}. {remedy}",
                )

    def run(self, context: Context) -> str:
        sources = self.sources(context)  # Taken first, so that an edit during the work shows.
        result = self.make(context)
        self._write(sources, self.output(), result)
        return result

    def skip(self, context: Context) -> str:
        if self.checksums.used != self.receipt.checksums and os.access(self.path.parent, os.W_OK):
            self._write(self.receipt.sources, self.receipt.output, self.receipt.result)
        return self.receipt.result

    def set_aside(self) -> None:
        names = (self.path.with_stem(f"{self.path.stem}.{n}") for n in itertools.count(1))
        aside = self.path.rename(next(name for name in names if not name.exists()))
        logger.info("The earlier %s is now %s.", self.path, aside)

    def data_checksum(self, data: Input) -> str:
        """A file of mentions does not hold their texts, so the texts near it count too."""
        near = [data.path.parent, data.path.parent / "../text_files"] * self._has_texts_apart(data)
        texts = (file for place in near for file in files_under(place) if file.suffix == ".txt")
        return self.checksums.of(data.path, [*files_under(data.path), *texts])

    def _has_texts_apart(self, data: Input) -> bool:
        if self.kind not in ("ner", "compare") or not data.path.is_file():
            return False
        from training.ner.formats.distemist import is_table

        return data.path.suffix.lower() == ".ann" or is_table(data.path)

    def model_checksum(self, model: Input) -> str:
        """A hub name stands for itself. A model's card and records play no part."""
        files = sorted(model.path.glob("[!.]*"))
        parts = [f for f in files if f.suffix not in _RECORDS and f.name != "results.json"]
        return self.checksums.of(model.path, parts or [model.path]) or model.typed

    def _write(self, sources: dict[str, Any], output: str, result: str) -> None:
        if is_leader():
            used = self.checksums.used
            Receipt(sources=sources, output=output, result=result, checksums=used).write(self.path)
