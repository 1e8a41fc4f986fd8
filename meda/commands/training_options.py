"""Options and output that the training commands share."""

import logging
import os
from pathlib import Path
from typing import Annotated

from typer import Option

from meda_core.base_models import DANISH_BASE
from training.settings import Device, Precision

logger = logging.getLogger(__name__)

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
TextColumn = Annotated[str | None, Option(metavar="COLUMN", help="Default: text.")]
LabelColumn = Annotated[str | None, Option(metavar="COLUMN", help="Default: label.")]
Group = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="Keep rows with the same value, such as a patient id, in one split. "
        "none: the rows are independent.",
    ),
]
FreezeWordEmbeddings = Annotated[
    bool | None,
    Option("--freeze-word-embeddings/--train-word-embeddings", help="Default: frozen."),
]


def announce(summary: str, out: Path) -> None:
    if os.environ.get("RANK", "0") == "0":
        print(summary)
        logger.info("The model, its card and its results are in %s.", out)
