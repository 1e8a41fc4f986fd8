"""`meda pretrain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from meda.commands.options import Overwrite, given
from meda.commands.training_options import (
    BatchSize,
    CheckpointMinutes,
    DeviceName,
    Epochs,
    LearningRate,
    MaxSteps,
    MicroBatchSize,
    ModelName,
    Out,
    PrecisionName,
    Seed,
    announce,
)
from meda.defaults import with_defaults
from meda.extras import require_train_extra
from training.settings import (
    PretrainSettings,
)

app = Typer()


@app.command()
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
    settings = PretrainSettings(**with_defaults(PretrainSettings, options, preset))
    require_train_extra()
    from training.pretrain import job

    announce(job.summary(job.pretrain(shards, out, settings, overwrite=overwrite)), out)
