"""The stages that learn from the corpus: pretrain and embed."""

import dataclasses
import hashlib
from dataclasses import dataclass
from typing import Any

from meda.stages.exporting import Export
from meda.stages.product import Input
from meda.stages.receipts import files_under
from meda.stages.stage import Context
from meda.stages.training import Training
from meda_core.errors import UserError, require
from meda_core.files import value_checksum
from meda_core.manifest import MANIFEST, Manifest
from training.embed.paths import NOTES, STEM
from training.embed.settings import EmbedSettings
from training.settings import PretrainSettings, is_bare_config


@dataclass(kw_only=True, eq=False)
class Pretrain(Training):
    kind = "pretrain"
    settings: PretrainSettings
    model: Input
    data: Input
    also_validate: list[Input]

    def inputs(self) -> list[Input]:
        return [self.model, self.data, *self.also_validate]

    def sources(self, context: Context) -> dict[str, Any]:
        return self.settings.recipe() | {
            "model": self.model_checksum(self.model),
            "data": _tokens_checksum(self.data),
            "also_validate": list(map(_tokens_checksum, self.also_validate)),
        }

    def check(self, context: Context) -> None:
        super().check(context)
        self.check_model(context, self.model)
        for shards in (self.data, *self.also_validate):
            if isinstance(shards.stage, Export) and shards.stage in context.due:
                self._check_fit(context, shards.stage)
            else:
                from training.pretrain.shards import Shards

                Shards(shards.path)

    def train(self) -> str:
        from training.pretrain import job

        others = tuple(each.location for each in self.also_validate)
        settings = dataclasses.replace(
            self.settings, model=self.model.location, also_validate=others
        )
        return job.summary(job.pretrain(self.data.path, self.path, settings))

    def _check_fit(self, context: Context, export: Export) -> None:
        from transformers import AutoConfig

        from meda_core.tokenizer import loading

        model = self.model.location
        if self.model.stage in context.due:
            return
        require(
            is_bare_config(model)
            or export.model.location == model
            or export.model.encoder().fingerprint() == self.model.encoder().fingerprint(),
            f"The export {export.name} has the tokenizer of '{export.model.typed}', but "
            f"'{self.model.typed}' has another. Give each model an export of its own.",
        )
        with loading("model", model):
            longest = getattr(AutoConfig.from_pretrained(model), "max_position_embeddings", None)
        require(
            not longest or export.settings.row_length <= longest,
            f"'{self.model.typed}' takes at most {longest} tokens. Set row_length under [export].",
        )


@dataclass(kw_only=True, eq=False)
class Embed(Training):
    kind = "embed"
    marker = NOTES
    settings: EmbedSettings
    data: Input

    def inputs(self) -> list[Input]:
        return [self.data]

    def sources(self, context: Context) -> dict[str, Any]:
        folder = self.data.path
        text = self.checksums.of(folder, files_under(folder), self._text_checksum)
        return self.settings.recipe() | {"data": text}

    def check(self, context: Context) -> None:
        from training.embed.text import find_text

        super().check(context)
        if self.data.stage not in context.due:
            find_text(self.data.path)

    def train(self) -> str:
        from training.embed import job

        return job.summary(job.train_vectors(self.data.path, self.path, self.settings))

    def parts(self) -> list[str]:
        return [f"{STEM}.bin", f"{STEM}.vec", NOTES]

    def other_work(self) -> type[UserError]:
        from training.embed.job import OtherVectorsError

        return OtherVectorsError

    def _text_checksum(self) -> str:
        """Of the text alone: a new date or licence is no reason to train again."""
        from training.embed.text import find_text

        checksum = hashlib.sha256()
        for paragraph in find_text(self.data.path).paragraphs():
            checksum.update(f"{paragraph}\n".encode(errors="replace"))
        return checksum.hexdigest()


def _tokens_checksum(shards: Input) -> str:
    files = Manifest.read(shards.path).files if (shards.path / MANIFEST).exists() else {}
    return value_checksum({name: sha for name, sha in files.items() if name.endswith(".npy")})
