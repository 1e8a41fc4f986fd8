"""The parts of meda that the base install leaves out."""

from importlib.util import find_spec

from meda_core.errors import require


def require_train_extra() -> None:
    require(
        all(map(find_spec, ("torch", "tensorboard", "matplotlib"))),
        "Training needs the train extra: run `pip install '.[train]'` in meda's clone.",
    )
