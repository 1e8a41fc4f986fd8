"""A training run's folder: whose it is, its checkpoint, and its final files."""

import json
import pickle
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from meda_core.errors import UserError, first_line, require
from meda_core.files import atomic_file, sole_writer, write_json
from training.models import Model, model_identity
from training.settings import TrainSettings
from training.team import Team

FORMAT_VERSION = 1
_PROGRESS = r"results\.json|checkpoint\.pt|epoch-\d+|config\.json|model\.safetensors"
_OUTPUT = rf"{_PROGRESS}|metrics\.jsonl|tensorboard|loss\.png|README\.md|tokenizer(_config)?\.json"


class OtherRunError(UserError):
    """The folder holds the work of a run with other settings or data."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._checkpoint = path / "checkpoint.pt"
        self._results = path / "results.json"

    def results(self) -> dict[str, Any] | None:
        """Present once the run has finished."""
        if not self._results.exists():
            return None
        with suppress(ValueError):
            results: dict[str, Any] = json.loads(self._results.read_bytes())
            if (self.path / "model.safetensors").exists():
                return results
        raise UserError(
            f"{self.path} has lost its weights or results. Train again with --overwrite."
        )

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        try:
            with atomic_file(self._checkpoint) as stream:
                torch.save(state, stream)
        except (RuntimeError, OSError) as error:
            raise UserError(
                f"Cannot write {self._checkpoint}: {first_line(error.__context__ or error)}. "
                "Free some disk space, then resume with the same command."
            ) from error

    def load_checkpoint(self) -> dict[str, Any] | None:
        if not self._checkpoint.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self._checkpoint, "cpu", weights_only=True)
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError) as error:
            raise UserError(
                f"{self._checkpoint} is damaged. Copy it again, or start over with --overwrite."
            ) from error
        return state

    def finish(self, model: Model, results: dict[str, Any]) -> None:
        """A model cannot be loaded without `config.json`, so that arrives last."""
        staging = self.path / ".model.partial"
        shutil.rmtree(staging, ignore_errors=True)
        model.save(staging)
        for file in sorted(staging.iterdir(), key=lambda file: file.name == "config.json"):
            file.replace(self.path / file.name)
        staging.rmdir()
        write_json(self._results, results)
        self._checkpoint.unlink(missing_ok=True)

    def claim(self, identity: dict[str, Any], overwrite: bool) -> None:
        """Make the folder this run's. Work of the same run stays, so that it can go on."""
        marker = self.path / "run.json"
        identity = json.loads(json.dumps({"format_version": FORMAT_VERSION, **identity}))
        earlier = json.loads(marker.read_bytes()) if marker.exists() else {}
        if earlier == identity and not overwrite:
            return
        if not overwrite and self._matching(_PROGRESS):
            differing = ", ".join(key for key in identity if earlier.get(key) != identity[key])
            raise OtherRunError(
                f"{self.path} holds a run that differs in: {differing}. "
                "Name a new folder, or add --overwrite."
            )
        for path in self._matching(_OUTPUT):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        write_json(marker, identity)

    def _matching(self, pattern: str) -> list[Path]:
        return [path for path in self.path.iterdir() if re.fullmatch(pattern, path.name)]


@contextmanager
def open_run(
    path: Path, settings: TrainSettings, inputs: dict[str, Any], team: Team, *, overwrite: bool
) -> Iterator[RunFolder]:
    """A run is known by its recipe, its base model and `inputs`, the checksums of its data."""
    base = settings.model
    require(
        not (Path(base).exists() and Path(base).resolve().is_relative_to(path.resolve())),
        f"The model {base} lies in the output folder. Name a new folder.",
    )
    folder = RunFolder(path)
    with ExitStack() as stack:

        def claim() -> None:
            require(not path.is_file(), f"{path} is a file. Name a new folder.")
            require(
                _is_run(path) or not any(path.glob("[!.]*")),
                f"{path} holds files that are not from a training run. Name a new folder.",
            )
            stack.enter_context(sole_writer(path, path))
            folder.claim(settings.recipe() | {"model": model_identity(base)} | inputs, overwrite)

        team.lead(claim)
        yield folder


def _is_run(path: Path) -> bool:
    try:
        version = json.loads((path / "run.json").read_bytes())["format_version"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return False
    require(version <= FORMAT_VERSION, f"{path} was written by a newer meda. Upgrade meda.")
    return True
