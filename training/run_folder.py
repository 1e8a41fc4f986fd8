"""A training run's folder: whose it is, its checkpoint, and its final files."""

import json
import pickle
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from meda_core.errors import UserError, first_line, require
from meda_core.files import atomic_file, sole_writer, sync_files, write_json
from training.models import Trainable, model_identity
from training.settings import TrainSettings
from training.team import Team

FORMAT_VERSION = 1
PREDICTIONS = "predictions.jsonl"
_PROGRESS = r"results\.json|checkpoint\.pt|epoch-\d+|config\.json|model\.safetensors"
_RECORDS = r"metrics\.jsonl|tensorboard|loss\.png|README\.md|predictions\.jsonl"
_MODEL = (
    r"config\.json|model\.safetensors|tokenizer(_config)?\.json|vectors\.(bin|vec|vec\.gz|json)"
    r"|rescoring\.json"
)
_OWN = f"{_PROGRESS}|{_RECORDS}|{_MODEL}"
_UNREADABLE = (
    *(RuntimeError, OSError, EOFError, ValueError),
    *(pickle.UnpicklingError, zipfile.BadZipFile, zlib.error),
)


class OtherRunError(UserError):
    """The folder holds the work of a run with other settings or data."""


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._marker = path / "run.json"
        self._checkpoint = path / "checkpoint.pt"
        self._results = path / "results.json"

    def results(self, *, with_model: bool = True) -> dict[str, Any] | None:
        """Present once the run has finished."""
        if not self._results.exists():
            return None
        with suppress(ValueError):
            results: dict[str, Any] = json.loads(self._results.read_bytes())
            if self.has_model() or not with_model:
                return results
        raise UserError(
            f"{self.path} has lost its weights or results. Train again with --overwrite."
        )

    def has_model(self) -> bool:
        return (self.path / "model.safetensors").exists()

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        try:
            with atomic_file(self._checkpoint) as stream:
                torch.save(state | {"run": self.identity()}, stream)
        except (RuntimeError, OSError) as error:
            # torch fails again while it closes the archive, which can hide the system's error.
            cause = error.__context__ if isinstance(error.__context__, OSError) else error
            raise UserError(
                f"Cannot write {self._checkpoint}: {first_line(cause)}. "
                "Free some disk space, then resume with the same command."
            ) from error

    def load_checkpoint(self) -> dict[str, Any] | None:
        if not self._checkpoint.exists():
            return None
        remedy = "Copy the right one there, or start over with --overwrite."
        damaged = f"{self._checkpoint} is damaged. {remedy}"
        try:
            # torch writes a checksum for each tensor, but does not check it.
            with zipfile.ZipFile(self._checkpoint) as archive:
                require(archive.testzip() is None, damaged)
            state: dict[str, Any] = torch.load(self._checkpoint, "cpu", weights_only=True)
        except _UNREADABLE as error:
            raise UserError(damaged) from error
        require(
            state.get("run") in (None, self.identity()) and "optimiser" in state,
            f"{self._checkpoint} is from another run. {remedy}",
        )
        return state

    def finish(self, model: Trainable, results: dict[str, Any]) -> None:
        """A model cannot be loaded without `config.json`, so that arrives last."""
        staging = self.path / ".model.partial"
        try:
            model.save(staging)
            sync_files(staging)  # The checkpoint is about to go.
            for file in sorted(staging.iterdir(), key=lambda file: file.name == "config.json"):
                file.replace(self.path / file.name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        write_json(self._results, results)
        self._checkpoint.unlink(missing_ok=True)

    def identity(self) -> dict[str, Any]:
        """What makes this the run that it is. Empty for a folder that no run has claimed."""
        try:
            identity: dict[str, Any] = json.loads(self._marker.read_bytes())
            version = identity["format_version"]
        except (OSError, ValueError, KeyError, TypeError):
            return {}
        require(
            version <= FORMAT_VERSION, f"{self.path} was written by a newer meda. Upgrade meda."
        )
        return identity

    def holds(self, identity: dict[str, Any]) -> bool:
        """Whether this is that run's folder. It is an error if another run has work in it."""
        earlier, wanted = self.identity(), json.loads(json.dumps(identity))
        differing = ", ".join(key for key in wanted if earlier.get(key) != wanted[key])
        if differing and self._matching(_PROGRESS):
            raise OtherRunError(
                f"{self.path} holds a run that differs in: {differing}. "
                "Name a new folder, or add --overwrite."
            )
        return not differing

    def claim(self, identity: dict[str, Any], overwrite: bool) -> None:
        """Make the folder this run's. Work of the same run stays, so that it can go on."""
        if overwrite or not self.holds(identity):
            self._delete(r"results\.json|config\.json")  # First, so that no remnant looks whole.
            self._delete(_OWN)
            write_json(self._marker, {"format_version": FORMAT_VERSION, **identity})
        self._delete(rf"\.({_OWN}|model)\.partial")  # What a killed process leaves.
        if self._results.exists() and self.has_model():
            self._checkpoint.unlink(missing_ok=True)

    def discard_model(self) -> None:
        """Keeps the records of a finished run, and frees the space that its weights take."""
        self._delete(rf"{_MODEL}|checkpoint\.pt")

    def _delete(self, pattern: str) -> None:
        for path in self._matching(pattern):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _matching(self, pattern: str) -> list[Path]:
        return [path for path in self.path.glob("*") if re.fullmatch(pattern, path.name)]


def run_identity(settings: TrainSettings, model: str, inputs: dict[str, Any]) -> dict[str, Any]:
    """A run is known by its recipe, its base's `model_identity` and the checksums of its data."""
    return settings.recipe() | {"model": model} | inputs


@contextmanager
def open_run(
    path: Path, settings: TrainSettings, inputs: dict[str, Any], team: Team, *, overwrite: bool
) -> Iterator[RunFolder]:
    """The folder of this run, for no other process to write to."""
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
                folder.identity() or not any(path.glob("[!.]*")),
                f"{path} holds files that are not from a training run. Name a new folder.",
            )
            stack.enter_context(sole_writer(path, path))
            folder.claim(run_identity(settings, model_identity(base), inputs), overwrite)

        team.lead(claim)
        yield folder
