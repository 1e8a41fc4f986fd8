"""`meda classify`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from meda.commands.options import Overwrite, given
from meda.commands.training_options import (
    BatchSize,
    CheckpointMinutes,
    DeviceName,
    Epochs,
    FreezeWordEmbeddings,
    Group,
    LabelColumn,
    LearningRate,
    MaxSteps,
    MicroBatchSize,
    Out,
    PrecisionName,
    Seed,
    TextColumn,
    announce,
)
from meda.defaults import with_defaults
from meda.extras import require_train_extra
from meda_core.base_models import DANISH_BASE
from training.settings import (
    ClassifySettings,
    Device,
    Precision,
)

logger = logging.getLogger(__name__)
app = Typer(
    name="classify", help="Train text classifiers, and label new texts.", no_args_is_help=True
)


@app.command()
def train(
    data: Annotated[
        Path, Argument(help="A labelled table, or a folder with train, validation and test files.")
    ],
    out: Out,
    model: Annotated[
        str | None,
        Option(help=f"A hub name, a folder, or word vectors for a BiLSTM. Default: {DANISH_BASE}."),
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    group: Group = None,
    epochs: Epochs = None,
    max_steps: MaxSteps = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    seed: Seed = None,
    freeze_word_embeddings: FreezeWordEmbeddings = None,
    device: DeviceName = None,
    precision: PrecisionName = None,
    micro_batch_size: MicroBatchSize = None,
    checkpoint_minutes: CheckpointMinutes = None,
    overwrite: Overwrite = False,
) -> None:
    """Train and score. Example: meda classify train data --model adapted --out model"""
    options = given(ClassifySettings, locals())
    settings = ClassifySettings(**with_defaults(ClassifySettings, options))
    require_train_extra()
    from training.classify import job

    announce(job.summary(job.train_classifier(data, out, settings, overwrite=overwrite)), out)


@app.command()
def predict(
    folder: Annotated[Path, Argument(metavar="DIR", help="A trained classifier.")],
    file: Annotated[Path, Argument(help="A table, or a .txt file with a text on each line.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .csv, .tsv, .jsonl or .xlsx file. Default: stdout."),
    ] = None,
    text_column: TextColumn = None,
    device: DeviceName = None,
    precision: PrecisionName = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the --out file.")] = False,
) -> None:
    """Add a label and a probability to each row. Example: meda classify predict model notes.csv"""
    require_train_extra()
    from training.classify.annotating import annotate
    from training.classify.predictor import Predictor
    from training.runtime import keep_freed_memory

    keep_freed_memory()
    predictor = Predictor(folder, device or Device.AUTO, precision or Precision.AUTO)
    rows = annotate(
        file,
        out,
        lambda texts: [
            (each.label, each.probability) for each in predictor.predict_normalised(texts)
        ],
        text_column=text_column,
        overwrite=overwrite,
    )
    if out:
        logger.info("Wrote %s rows to %s.", f"{rows:,}", out)
