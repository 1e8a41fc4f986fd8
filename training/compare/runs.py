"""The training runs of a comparison: which are done, and doing the rest."""

import dataclasses
import gc
import itertools
import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from meda_core.parallel import available_cores, in_workers
from meda_core.workers import Worker
from training.classify import job
from training.classify.data_settings import DataSettings
from training.compare.entries import Contender, DataSet
from training.compare.outcomes import Outcome
from training.run_folder import OtherRunError, RunFolder, run_identity
from training.settings import ClassifySettings, Device


@dataclass(frozen=True, slots=True)
class Run:
    data_set: DataSet
    contender: Contender
    settings: ClassifySettings
    out: Path
    """The comparison's folder."""

    def __str__(self) -> str:
        rate, seed = self.settings.learning_rate, self.settings.seed
        return f"{self.contender.name} on {self.data_set.name}, rate {rate:g}, seed {seed}"

    @property
    def folder(self) -> RunFolder:
        name = f"rate-{self.settings.learning_rate:g}-seed-{self.settings.seed}"
        cell = self.out / "runs" / self.data_set.folder_name / self.contender.folder_name
        return RunFolder(cell / name)

    def outcome(self, *, overwrite: bool = False) -> Outcome | None:
        """None until it has finished. With `overwrite`, a run of other settings is cleared away."""
        data, folder = self.data_set.data, self.folder
        identity = run_identity(self.settings, self.contender.identity, job.run_inputs(data))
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
        if not (same and results):
            return None
        lines = (folder.path / job.PREDICTIONS).read_bytes().splitlines()
        return Outcome(
            settings={"learning_rate": self.settings.learning_rate, "seed": self.settings.seed},
            validation=results["validation"],
            scores={name: results[name] for name in job.scored_subsets(data)},
            predicted=[data.classes.index(json.loads(line)["predicted"]) for line in lines],
            folder=folder,
        )

    def train(self) -> None:
        job.fit(self.data_set.data, self.folder.path, self.settings)
        gc.collect()  # A model refers to itself, and would still hold its memory in the next run.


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
