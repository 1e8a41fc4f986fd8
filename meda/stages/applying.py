"""The stages that put a trained model to use. Each writes one file."""

import logging
from dataclasses import dataclass
from typing import Any

from meda.extras import require_train_extra
from meda.stages.product import Input, Product
from meda.stages.stage import Context
from meda_core import cards
from meda_core.files import write_json
from training.ner.settings import NerSettings

logger = logging.getLogger(__name__)


@dataclass(kw_only=True, eq=False)
class Application(Product):
    subject: Input
    """The model, or what it has found."""
    data: list[Input]

    def write(self) -> str:
        raise NotImplementedError

    def inputs(self) -> list[Input]:
        return [self.subject, *self.data]

    def sources(self, context: Context) -> dict[str, Any]:
        data = {each.typed: self.data_checksum(each) for each in self.data}
        return {self.subject.typed: self.model_checksum(self.subject), **data}

    def make(self, context: Context) -> str:
        if self.path.exists() and self.output() != self.receipt.output:  # The user has edited it.
            self.set_aside()
        return self.write()


@dataclass(kw_only=True, eq=False)
class VectorScores(Application):
    kind = "embed"

    def check(self, context: Context) -> None:
        from training.embed.question_files import read_questions

        super().check(context)
        for each in self.data:
            read_questions(each.path)

    def write(self) -> str:
        from training.embed import scores
        from training.embed.question_files import read_questions
        from training.embed.settings import CANDIDATES
        from training.embed.space import Space
        from training.embed.vectors import load_vectors

        space = Space(load_vectors(self.subject.path), CANDIDATES)
        sets = [questions for each in self.data for questions in read_questions(each.path)]
        results = [scores.evaluate(space, questions) for questions in sets]
        write_json(self.path, results)
        return scores.as_text(results)


@dataclass(kw_only=True, eq=False)
class Mentions(Application):
    kind = "ner"
    settings: NerSettings

    def check(self, context: Context) -> None:
        from training.ner.formats.texts import read_texts

        super().check(context)
        require_train_extra()
        next(read_texts(self.data[0].path), None)

    def write(self) -> str:
        from training.ner.annotating import annotate
        from training.ner.predictor import Predictor

        predictor = Predictor([self.subject.path], self.settings.device, self.settings.precision)
        annotate(predictor, self.data[0].path, self.path, overwrite=True)
        return f"The mentions are in {self.path}."


@dataclass(kw_only=True, eq=False)
class MentionScores(Application):
    kind = "ner"

    def check(self, context: Context) -> None:
        from training.ner.data import read_mentions

        super().check(context)
        read_mentions(self.data[0].path)

    def write(self) -> str:
        from training.ner.score_files import score_files
        from training.ner.scores import error_table, type_table

        scores = score_files(self.data[0].path, self.subject.path)
        for note in scores["notes"]:
            logger.warning("%s", note)
        write_json(self.path, scores)
        return "\n\n".join(cards.table(*of(scores)) for of in (type_table, error_table))
