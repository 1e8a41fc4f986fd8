"""The training runs of a comparison: which are done, and doing the rest."""

import gc
import json
import logging
import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import torch

from meda_core.errors import UserError
from meda_core.parallel import _follow_driver as follow_driver
from meda_core.parallel import available_cores
from training.classify import job
from training.compare.entries import Contender, DataSet
from training.compare.outcomes import Outcome
from training.run_folder import OtherRunError, RunFolder, run_identity
from training.settings import ClassifySettings, Device
from training.stopping import Stopped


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
        try:
            results = folder.holds(identity) and folder.results(with_model=False)
        except OtherRunError:
            if not overwrite:
                raise
            folder.claim(identity, overwrite=True)
            return None
        if not results:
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
    """Yields each run as it finishes. Several workers take the visible GPUs in turn."""
    gpus = 0 if device is Device.CPU else torch.cuda.device_count()
    workers = min(workers or max(gpus, 1), len(runs))
    if workers <= 1:
        for run in runs:
            run.train()
            yield run
        return
    context = multiprocessing.get_context("spawn")
    places: SimpleQueue[int] = context.SimpleQueue()
    for worker in range(workers):
        places.put(worker % max(gpus, 1))
    threads = max(available_cores() // workers, 1)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, _settle, (places, threads)) as pool:
        try:
            futures = {pool.submit(_train_in_worker, run): run for run in runs}
            for future in as_completed(futures):
                future.result()
                yield futures[future]
        except BrokenProcessPool:
            raise UserError(
                "A worker was killed, perhaps for lack of memory. "
                "Resume with the same command, and fewer --workers."
            ) from None
        finally:
            # A worker that is still training saves its checkpoint first.
            for child in set(multiprocessing.active_children()) - others:
                child.terminate()


def _settle(places: "SimpleQueue[int]", threads: int) -> None:
    follow_driver()
    logging.disable(logging.INFO)
    os.environ["LOCAL_RANK"] = str(places.get())
    torch.set_num_threads(threads)


def _train_in_worker(run: Run) -> None:
    try:
        run.train()
    except Stopped:
        os._exit(1)  # Or the pool would hand it the next run.
