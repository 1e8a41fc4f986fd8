"""A transformer with a layer that tags each word."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from transformers import AutoModelForTokenClassification

from meda_core.errors import require
from meda_core.tokenizer import TextEncoder
from training.models import load_model
from training.ner.rescoring import Rescorer
from training.ner.settings import Decoding, NerSettings, Reading
from training.ner.tags import BEGINS, tag_names
from training.prediction import is_tagger
from training.unpadded import Forward


class Tagger:
    def __init__(self, name: str, *, seed: int = 0, **config: Any) -> None:
        self.model = load_model(
            AutoModelForTokenClassification,
            name,
            TextEncoder(name),
            seed=seed,
            fresh=False,
            **config,
        )
        found = self.model.network.config
        require(
            hasattr(found, "meda_ner"),
            f"{name} was not made by meda. Fine-tune it with `meda ner train`.",
        )
        self.reading = Reading(**found.meda_ner)
        self.window = min(self.reading.window, self.model.max_length)
        self.types = [tag[2:] for _, tag in sorted((found.id2label or {}).items())][BEGINS]
        self.forward = Forward(self.model, pooled=False)
        is_rescored = self.reading.decoding == Decoding.RESCORED
        self.rescorer = Rescorer.load(Path(name)) if is_rescored else None

    def adopt(self, rescorer: Rescorer, reading: Reading) -> None:
        self.rescorer, self.reading = rescorer, reading
        self.model.network.config.meda_ner = asdict(reading)

    @classmethod
    def new(cls, settings: NerSettings, types: Sequence[str]) -> Self:
        """It decodes plain spans until it has adopted a rescorer."""
        if settings.decoding == Decoding.RESCORED:
            settings = replace(settings, decoding=Decoding.SPANS)
        tags = tag_names(types)
        tagger = cls(
            settings.model,
            seed=settings.seed,
            id2label=dict(enumerate(tags)),
            label2id={name: number for number, name in enumerate(tags)},
            meda_ner=asdict(settings.reading),
        )
        embeddings = tagger.model.network.get_input_embeddings()
        embeddings.requires_grad_(not settings.freeze_word_embeddings)
        return tagger

    @classmethod
    def load(cls, folder: Path) -> Self:
        require(is_tagger(folder), f"{folder} holds no tagger. Train one with `meda ner train`.")
        return cls(str(folder))
