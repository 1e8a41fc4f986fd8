"""The rows and columns of a comparison: its models and its data sets."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from transformers import AutoConfig

from meda_core.errors import UserError, require
from meda_core.files import value_checksum
from meda_core.tokenizer import TextEncoder, loading
from training.compare.problem import Problem
from training.compare.settings import CompareSettings
from training.compare.tasks import PROBLEMS, task_of
from training.embed.paths import is_vectors
from training.models import model_identity
from training.run_folder import RunFolder
from training.settings import is_bare_config

logger = logging.getLogger(__name__)

_EPOCH = re.compile(r"epoch-\d+")


@dataclass(frozen=True, slots=True)
class Contender:
    name: str
    model: str
    identity: str

    @property
    def folder_name(self) -> str:
        return _folder_name(Path(self.model).resolve().name, self.identity)


@dataclass(frozen=True, slots=True)
class DataSet:
    name: str
    folder_name: str
    problem: Problem


def contenders(models: Sequence[str]) -> list[Contender]:
    """Each model once, after its own base if it is adapted. All are checked before any trains."""
    given: dict[str, Contender] = {}
    for name, model in map(_name_and_model, models):
        contender = _checked(name, model)
        # The hub ignores letter case.
        given.setdefault(contender.identity.lower(), contender)
    rows: dict[str, Contender] = {}
    for contender in given.values():
        for each in filter(None, [_base_of(contender.model, given), contender]):
            rows.setdefault(each.identity.lower(), each)
    short = _short_names([each.model for each in rows.values()])
    found = [
        replace(each, name=each.name or "LSTM + " * is_vectors(each.model) + fallback)
        for each, fallback in zip(rows.values(), short, strict=True)
    ]
    baselines = [problem.BASELINE for problem in PROBLEMS.values()]
    [(name, count)] = Counter([*baselines, *(each.name for each in found)]).most_common(1)
    require(count == 1, f"Two rows are named '{name}'. Name each one, as in --model NAME=MODEL.")
    return found


def data_sets(paths: Sequence[Path], settings: CompareSettings) -> list[DataSet]:
    task = task_of(paths, settings)
    settings = settings.for_task(task)
    paths = list({path.resolve(): path for path in paths}.values())
    found = []
    for path, name in zip(paths, _short_names(list(map(str, paths))), strict=True):
        problem = PROBLEMS[task](path, settings)
        for note in problem.notes:
            logger.info("%s: %s", name, note)
        found.append(
            DataSet(name, _folder_name(path.resolve().stem, problem.inputs["data"]), problem)
        )
    return found


def _name_and_model(text: str) -> tuple[str, str]:
    name, _, model = text.partition("=")
    return (name.strip(), model) if model and not Path(text).exists() else ("", text)


def _checked(name: str, model: str) -> Contender:
    if not is_vectors(model):
        require(
            RunFolder(Path(model)).has_model() or not RunFolder(Path(model)).identity(),
            f"The run in {model} has no weights. Let it finish, or name one of its kept epochs.",
        )
        TextEncoder(model)
        with loading("model", model):
            AutoConfig.from_pretrained(model)
    return Contender(name, model, model_identity(model))


def _base_of(model: str, given: Mapping[str, Contender]) -> Contender | None:
    """The model that `meda pretrain` started from, if it started from any weights."""
    path = Path(model).resolve()
    folder = RunFolder(path.parent if _EPOCH.fullmatch(path.name) else path)
    run = folder.identity()
    if "mask_rate" not in run or run["fresh_weights"]:
        return None
    identity = run["model"]
    if identity.lower() in given:
        return given[identity.lower()]
    if not re.fullmatch("[0-9a-f]{64}", identity):
        return _checked("", identity)
    # A local base is known by its checksum. A finished run also has the path as it was typed.
    results = folder.results(with_model=False)
    typed = results["settings"]["model"] if results else ""
    if typed.endswith(".json"):
        return None
    for place in (str(start / typed) for start in (Path(), *folder.path.parents) if typed):
        if Path(place).exists() and model_identity(place) == identity:
            return None if is_bare_config(place) else _checked("", place)
    problem = f"({typed}) has moved or changed" if typed else "is unknown until its run finishes"
    raise UserError(
        f"The model that {model} was adapted from {problem}. "
        "It is always a row of the comparison: add it with --model."
    )


def _short_names(names: Sequence[str]) -> list[str]:
    """A hub name whole. Of a path, the shortest end that tells it from the others."""
    paths = [Path(name).resolve().parts if Path(name).exists() else (name,) for name in names]

    def shortest(parts: tuple[str, ...]) -> str:
        size = 1 + bool(_EPOCH.fullmatch(parts[-1]))
        while size < len(parts) and sum(other[-size:] == parts[-size:] for other in paths) > 1:
            size += 1
        return "/".join(parts[-size:])

    return list(map(shortest, paths))


def _folder_name(name: str, identity: str) -> str:
    """Changed weights or data get a new folder, so no old run is taken for theirs."""
    plain = re.sub(r"[^\w-]+", "-", name)[:40].strip("-")
    return f"{plain}-{value_checksum(identity)[:8]}"
