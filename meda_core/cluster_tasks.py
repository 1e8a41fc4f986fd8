"""What runs in the workers of a Ray cluster. They see neither the driver's files nor a database."""

import math
import os
import pickle
import sys
from collections.abc import Callable
from functools import cache
from importlib import metadata
from typing import Any

from meda_core import __version__
from meda_core.workers import Worker, answer

LIBRARIES = (
    "charset-normalizer",
    "lxml",
    "markdown-it-py",
    "py3langid",
    "pypdfium2",
    "selectolax",
    "tokenizers",
    "transformers",
)
"""Another version of one of these may give other text, verdicts or ids."""
STAGES_KEPT = 2
"""An export has two at work: the search for overlaps, and the tokenizer."""

_stages: dict[str, Callable[[Any], Any]] = {}
_guard = Worker()


@cache
def versions() -> dict[str, str]:
    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in LIBRARIES}
    return {"meda": __version__} | {name: it.version for name, it in installed.items() if it}


def entry_point() -> Callable[..., bytes | str]:
    """A nested function travels as code, so it also runs where meda is missing or is another."""

    def meda_task(expected: dict[str, str], *work: Any) -> bytes | str:
        """What `run` gives for `work`, or why this machine cannot take part."""
        import platform

        try:
            import meda_core

            found = {"meda": meda_core.__version__}
            if found["meda"] == expected["meda"]:
                from meda_core import cluster_tasks

                found = cluster_tasks.versions()
        except ImportError:
            found = {}
        for name, version in expected.items():
            if found.get(name) != version:
                has = f"{name} {found[name]}" if name in found else f"no {name}"
                return f"The Ray worker {platform.node()} has {has}, and this machine {version}."
        return cluster_tasks.run(*work) if work else b""

    return meda_task


def run(key: str, stored: list[Any], batch: bytes, seconds: float) -> bytes:
    """The stage's result or its error, pickled. Ray would log a raised error, text and all."""

    def work(batch: bytes) -> Any:
        stage = _stage(key, stored[0])
        if seconds == math.inf:
            return stage(pickle.loads(batch))
        # In a process apart, a file that crashes its reader is not taken for a machine that died.
        return _guard.call(stage, pickle.loads(batch), seconds)

    return pickle.dumps(answer(work, batch))


def _stage(key: str, stored: Any) -> Callable[[Any], Any]:
    if key not in _stages:
        import ray

        # A task has one CPU, and no use for torch, which transformers takes seconds to load.
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
        sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
        if len(_stages) == STAGES_KEPT:
            del _stages[next(iter(_stages))]
        _stages[key] = pickle.loads(ray.get(stored))
    return _stages[key]
