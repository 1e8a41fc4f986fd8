"""The rows and columns of a comparison: its models and its data sets."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from transformers import AutoConfig

from meda_core.errors import UserError, require
from meda_core.files import value_checksum
from meda_core.tokenizer import TextEncoder, loading
from training.classify.data import LabelledData, read_labelled
from training.compare.settings import CompareSettings
from training.embed.paths import is_vectors
from training.models import model_identity
from training.run_folder import RunFolder
from training.settings import is_bare_config

logger = logging.getLogger(__name__)

BASELINE = "TF-IDF + SVM"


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
    data: LabelledData


def contenders(models: Sequence[str]) -> list[Contender]:
    """Each model once, after its own base if it is adapted. All are checked before any trains."""
    named = [_name_and_model(text) for text in models]
    given = {model_identity(model): (name, model) for name, model in reversed(named)}
    rows: dict[str, tuple[str, str]] = {}
    for identity, (name, model) in reversed(given.items()):
        if base := _base_of(model, {key: each for key, (_, each) in given.items()}):
            rows.setdefault(base[0], given.get(base[0], ("", base[1])))
        rows.setdefault(identity, (name, model))
    short = _short_names([model for _, model in rows.values()])
    found = [
        Contender(name or f"{'LSTM + ' * is_vectors(model)}{fallback}", model, identity)
        for (identity, (name, model)), fallback in zip(rows.items(), short, strict=True)
    ]
    [(name, count)] = Counter([BASELINE, *(each.name for each in found)]).most_common(1)
    require(count == 1, f"Two rows are named '{name}'. Name each one, as in --model NAME=MODEL.")
    for each in found:
        if not is_vectors(each.model):
            TextEncoder(each.model)
            with loading("model", each.model):
                AutoConfig.from_pretrained(each.model)
    return found


def data_sets(paths: Sequence[Path], settings: CompareSettings) -> list[DataSet]:
    paths = list({path.resolve(): path for path in paths}.values())
    found = []
    for path, name in zip(paths, _short_names(list(map(str, paths))), strict=True):
        data = read_labelled(path, settings.common().columns, settings.train_rows)
        for note in data.notes:
            logger.info("%s: %s", name, note)
        found.append(DataSet(name, _folder_name(path.resolve().stem, data.checksum()), data))
    return found


def _name_and_model(text: str) -> tuple[str, str]:
    name, _, model = text.partition("=")
    return (name.strip(), model) if model and not Path(text).exists() else ("", text)


def _base_of(model: str, given: dict[str, str]) -> tuple[str, str] | None:
    """The identity and the name of the model that `meda pretrain` started from."""
    folder = Path(model).resolve()
    folder = folder.parent if re.fullmatch(r"epoch-\d+", folder.name) else folder
    run = RunFolder(folder).identity()
    if "mask_rate" not in run:
        return None
    identity = run["model"]
    # A local base is recorded by its checksum, and as the user typed it in some unknown folder.
    if not re.fullmatch("[0-9a-f]{64}", identity):
        return None if run["fresh_weights"] else (identity, identity)
    typed = ""
    with suppress(OSError, ValueError, LookupError):
        typed = json.loads((folder / "results.json").read_bytes())["settings"]["model"]
    if run["fresh_weights"] or typed.endswith(".json"):
        return None
    for place in _places(typed, folder, given.get(identity)):
        if model_identity(place) == identity:
            return None if is_bare_config(place) else (identity, place)
    raise UserError(
        f"The model that {model} was adapted from ({typed or 'a local folder'}) is not found, or "
        "has changed. It is always a row of the comparison: add it with --model."
    )


def _places(typed: str, adapted: Path, given: str | None) -> Iterator[str]:
    yield from filter(None, [given])
    if typed:
        places = (start / typed for start in (Path(), *adapted.parents))
        yield from (str(place) for place in places if place.exists())


def _short_names(names: Sequence[str]) -> list[str]:
    """A hub name whole. Of a path, the shortest end that tells it from the others."""
    paths = [Path(name).resolve().parts if Path(name).exists() else (name,) for name in names]

    def shortest(parts: tuple[str, ...]) -> str:
        size = 1 + bool(re.fullmatch(r"epoch-\d+", parts[-1]))
        while size < len(parts) and sum(other[-size:] == parts[-size:] for other in paths) > 1:
            size += 1
        return "/".join(parts[-size:])

    return list(map(shortest, paths))


def _folder_name(name: str, identity: str) -> str:
    """Changed weights or data get a new folder, so no old run is taken for theirs."""
    plain = re.sub(r"[^\w-]+", "-", name)[:40].strip("-")
    return f"{plain}-{value_checksum(identity)[:8]}"
