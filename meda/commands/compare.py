"""`meda compare`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from meda.commands.options import given
from meda.commands.training_options import (
    BatchSize,
    DeviceName,
    FreezeWordEmbeddings,
    Group,
    LabelColumn,
    MaxSteps,
    PrecisionName,
    TextColumn,
)
from meda.defaults import with_defaults
from meda.extras import require_train_extra
from training.compare.settings import COMPARE_PRESETS, CompareSettings, Task

logger = logging.getLogger(__name__)
app = Typer()


@app.command()
def compare(
    data: Annotated[
        list[Path],
        Argument(metavar="DATA...", help="Labelled texts or annotated mentions, a data set each."),
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="The comparison's folder. Runs in it are reused.")
    ],
    models: Annotated[
        list[str] | None,
        Option(
            "--model",
            help="A hub name, a folder, or word vectors for a BiLSTM classifier. "
            "NAME=MODEL names its row. Repeatable.",
        ),
    ] = None,
    task: Annotated[
        Task | None, Option(case_sensitive=False, help="Default: the one that the data is for.")
    ] = None,
    preset: Annotated[
        str | None, Option(help=f"A paper's search: {' or '.join(COMPARE_PRESETS)}.")
    ] = None,
    learning_rates: Annotated[
        list[float] | None,
        Option("--learning-rate", help="A rate to try for transformers. Repeatable."),
    ] = None,
    lstm_learning_rates: Annotated[
        list[float] | None, Option("--lstm-learning-rate", help="The same for LSTMs.")
    ] = None,
    epochs: Annotated[
        list[int] | None,
        Option(help="Passes over the data to try. Repeatable. Default: suited to the data."),
    ] = None,
    seeds: Annotated[
        int | None, Option(help="Runs of each recipe, and runs reported. Default: 3.")
    ] = None,
    train_rows: Annotated[
        int | None, Option(help="Train on a sample of this many rows or documents.")
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    group: Group = None,
    max_steps: MaxSteps = None,
    batch_size: BatchSize = None,
    freeze_word_embeddings: FreezeWordEmbeddings = None,
    workers: Annotated[
        int | None, Option(help="Runs at a time. Default: one a GPU, else one.")
    ] = None,
    device: DeviceName = None,
    precision: PrecisionName = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Redo the runs that had other settings.")
    ] = False,
) -> None:
    """Search seeds and rates for several classifiers or taggers, and tabulate their test scores.

    Example: meda compare labelled --model adapted --model vectors --out comparison
    """
    options = given(CompareSettings, locals())
    settings = CompareSettings(**with_defaults(CompareSettings, options, preset))
    require_train_extra()
    from training.compare import formats, job

    print(formats.summary(job.compare(data, out, settings, overwrite=overwrite)))
    logger.info("The whole report is %s.", out / "report.html")
