"""From a list of sources to a medical language model."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from meda_core.errors import UserError

if TYPE_CHECKING:
    from training.classify.predictor import Predictor

__all__ = ["UserError", "load"]


def load(
    folder: str | os.PathLike[str], *, device: str = "auto", precision: str = "auto"
) -> "Predictor":
    """Open a trained classifier. `load(folder).predict(texts)` gives a label for each text."""
    from meda.extras import require_train_extra

    require_train_extra()
    from training.classify.predictor import Predictor
    from training.settings import Device, Precision

    return Predictor(Path(folder).expanduser(), Device(device), Precision(precision))
