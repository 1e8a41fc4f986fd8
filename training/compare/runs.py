"""The training runs of a comparison: which are done, and doing the rest."""

import dataclasses
import gc
import itertools
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from meda_core.files import write_text
from meda_core.parallel import available_cores, in_workers
from meda_core.workers import Worker
from training.classify.data_settings import DataSettings
from training.compare.entries import Contender, DataSet
from training.compare.outcomes import Outcome
from training.loop import DivergedError
from training.run_folder import OtherRunError, RunFolder, run_identity
from training.settings import Device, TrainSettings


@dataclass(frozen=True, slots=True)
class Run:
    data_set: DataSet
    contender: Contender
    settings: TrainSettings
    out: Path
    """The comparison's folder."""

    def __str__(self) -> str:
        return f"{self.contender.name} on {self.data_set.name}, {self._name(self.settings.epochs)}"

    @property
    def folder(self) -> RunFolder:
        """A stored run may lack its epochs in its name."""
        cell = self.out / "runs" / self.data_set.folder_name / self.contender.folder_name
        plain, whole = (
            RunFolder(cell / re.sub(",? ", "-", self._name(epochs)))
            for epochs in (None, self.settings.epochs)
        )
        return plain if plain.identity().get("epochs") == self.settings.epochs else whole

    def outcome(self, *, overwrite: bool = False) -> Outcome | None:
        """None until it has ended. With `overwrite`, a run of other settings is cleared away."""
        problem, folder = self.data_set.problem, self.folder
        identity = run_identity(self.settings, self.contender.identity, problem.inputs)
        # The data's checksum covers the columns, so adding --group for the intervals redoes no run.
        decisive = identity.keys() - {field.name for field in dataclasses.fields(DataSettings)}
        try:
            results = folder.results(with_model=False)
            same = folder.holds({key: identity[key] for key in decisive} if results else identity)
        except OtherRunError:
            if not overwrite:
                raise
            folder.claim(identity, overwrite=True)
            return None
        searched = {name: identity[name] for name in ("learning_rate", "epochs", "seed")}
        if not (same and results):
            return Outcome(settings=searched) if same and self._divergence.exists() else None
        return Outcome(
            settings=searched,
            validation=results["validation"][next(iter(problem.MEASURES))],
            loss=results["validation"]["loss"],
            answers=problem.answers(folder.path, results),
            folder=folder,
        )

    def train(self) -> None:
        for earlier in self.folder.path.glob("diverged-*"):
            earlier.unlink()
        try:
            self.data_set.problem.fit(self.folder.path, self.settings)
        except DivergedError:
            self.folder.discard_model()
            write_text(self._divergence, "")
        gc.collect()  # A model refers to itself, and would still hold its memory in the next run.

    @property
    def _divergence(self) -> Path:
        """Marks a run that diverged. At another precision it may not, and is tried again."""
        return self.folder.path / f"diverged-{self.settings.precision}"

    def _name(self, epochs: int | None) -> str:
        rate, seed = self.settings.learning_rate, self.settings.seed
        return f"rate {rate:g}, {f'epochs {epochs}, ' * bool(epochs)}seed {seed}"


def train_all(runs: Sequence[Run], workers: int | None, device: Device) -> Iterator[Run]:
    """Yields each run once it has finished. Several workers take the visible GPUs in turn."""
    gpus = 0 if device is Device.CPU else torch.cuda.device_count()
    workers = min(workers or max(gpus, 1), len(runs))
    if workers <= 1:
        for run in runs:
            run.train()
            yield run
        return
    places = defaultdict[Worker, int](itertools.cycle(range(max(gpus, 1))).__next__)
    threads = max(available_cores() // workers, 1)

    def train_in(worker: Worker, run: Run) -> Run:
        worker.call(partial(_train_at, places[worker], threads), run)
        return run

    yield from in_workers(train_in, runs, workers)


def _train_at(gpu: int, threads: int, run: Run) -> None:
    logging.disable(logging.INFO)
    os.environ["LOCAL_RANK"] = str(gpu)
    torch.set_num_threads(threads)
    run.train()
