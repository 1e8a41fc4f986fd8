"""`meda pretrain` and `meda classify`."""

import logging
import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from meda.commands.options import Overwrite, given
from meda.extras import require_train_extra
from meda_core.base_models import DANISH_BASE
from meda_core.presets import preset_values
from training.settings import (
    PRETRAIN_PRESETS,
    ClassifySettings,
    Device,
    Precision,
    PretrainSettings,
)

logger = logging.getLogger(__name__)
classify = Typer(help="Fine-tune text classifiers.", no_args_is_help=True)

_SUITED = "Default: suited to the data."
_BY_HARDWARE = "Default: suited to the hardware."
Out = Annotated[Path, Option(metavar="DIR", help="The run's folder. A run in it is resumed.")]
ModelName = Annotated[str | None, Option(help=f"A hub name or a folder. Default: {DANISH_BASE}.")]
Epochs = Annotated[int | None, Option(help=f"Passes over the data. {_SUITED}")]
MaxSteps = Annotated[int | None, Option(help="Train for this many steps instead.")]
BatchSize = Annotated[int | None, Option(help=f"Examples in a step, over all GPUs. {_SUITED}")]
LearningRate = Annotated[float | None, Option(help="The rate at the end of the warm-up.")]
Seed = Annotated[int | None, Option(help="Decides order, masks, dropout and new weights.")]
DeviceName = Annotated[Device | None, Option(case_sensitive=False, help=_BY_HARDWARE)]
PrecisionName = Annotated[Precision | None, Option(case_sensitive=False, help=_BY_HARDWARE)]
MicroBatchSize = Annotated[int | None, Option(help=f"Examples in one pass. {_BY_HARDWARE}")]
CheckpointMinutes = Annotated[float | None, Option(help="Time between checkpoints. 0: every step.")]


def pretrain(
    shards: Annotated[Path, Argument(help="A folder from `meda export --format shards`.")],
    out: Out,
    model: ModelName = None,
    preset: Annotated[str | None, Option(help="meda-bert: the paper's base and recipe.")] = None,
    epochs: Epochs = None,
    max_steps: MaxSteps = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    seed: Seed = None,
    keep_epochs: Annotated[
        list[int] | None, Option("--keep-epoch", help="Also keep the model after this epoch.")
    ] = None,
    fresh_weights: Annotated[
        bool | None, Option("--fresh-weights", help="Take only the architecture from the model.")
    ] = None,
    also_validate: Annotated[
        list[str] | None, Option(metavar="SHARDS", help="Also measure the loss on these shards.")
    ] = None,
    device: DeviceName = None,
    precision: PrecisionName = None,
    micro_batch_size: MicroBatchSize = None,
    compile: Annotated[
        bool | None, Option("--compile/--no-compile", help="Default: for long runs on a GPU.")
    ] = None,
    checkpoint_minutes: CheckpointMinutes = None,
    overwrite: Overwrite = False,
) -> None:
    """Adapt a model to the corpus. Example: meda pretrain shards --out adapted"""
    options = given(PretrainSettings, locals())
    settings = PretrainSettings(**preset_values(PRETRAIN_PRESETS, preset) | options)
    require_train_extra()
    from training.pretrain import job

    _announce(job.summary(job.pretrain(shards, out, settings, overwrite=overwrite)), out)


@classify.command("train")
def train_classifier(
    data: Annotated[Path, Argument(help="A folder with train, validation and test files.")],
    out: Out,
    model: ModelName = None,
    text_column: Annotated[str | None, Option(help="Default: text.")] = None,
    label_column: Annotated[str | None, Option(help="Default: label.")] = None,
    epochs: Epochs = None,
    max_steps: MaxSteps = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    seed: Seed = None,
    freeze_word_embeddings: Annotated[
        bool | None,
        Option("--freeze-word-embeddings/--train-word-embeddings", help="Default: frozen."),
    ] = None,
    device: DeviceName = None,
    precision: PrecisionName = None,
    micro_batch_size: MicroBatchSize = None,
    checkpoint_minutes: CheckpointMinutes = None,
    overwrite: Overwrite = False,
) -> None:
    """Fine-tune and score. Example: meda classify train data --model adapted --out model"""
    settings = ClassifySettings(**given(ClassifySettings, locals()))
    require_train_extra()
    from training.classify import job

    _announce(job.summary(job.train_classifier(data, out, settings, overwrite=overwrite)), out)


def _announce(summary: str, out: Path) -> None:
    if os.environ.get("RANK", "0") == "0":
        print(summary)
        logger.info("The model, its card and its results are in %s.", out)
