"""From a list of sources to a medical language model."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from meda_core.errors import UserError, require

if TYPE_CHECKING:
    from training.classify.predictor import Predictor as ClassPredictor
    from training.ner.predictor import Predictor as MentionPredictor

__all__ = ["UserError", "load"]


def load(
    folder: str | os.PathLike[str],
    *others: str | os.PathLike[str],
    device: str = "auto",
    precision: str = "auto",
    threshold: float | None = None,
) -> "ClassPredictor | MentionPredictor":
    """Open a trained model. `load(folder).predict(texts)` gives each text's label or mentions.

    Several taggers vote together, and report the mentions whose confidence reaches `threshold`.
    """
    from meda.extras import require_train_extra

    require_train_extra()
    from training.prediction import is_tagger
    from training.settings import Device, Precision

    require(device in list(Device), f"device must be one of: {', '.join(Device)}.")
    require(precision in list(Precision), f"precision must be one of: {', '.join(Precision)}.")
    paths = [Path(each).expanduser() for each in (folder, *others)]
    if is_tagger(paths[0]):
        from training.ner import predictor as ner

        return ner.Predictor(paths, Device(device), Precision(precision), threshold)
    from training.classify import predictor as classify

    require(not others and threshold is None, "Only taggers vote together or have a threshold.")
    return classify.Predictor(paths[0], Device(device), Precision(precision))
