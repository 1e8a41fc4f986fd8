"""The one training loop: accumulation, validation, checkpoints and progress."""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import torch

from meda_core.errors import UserError, require
from meda_core.files import atomic_folder
from meda_core.progress import Meter, progress
from training.history import MetricsLog, Record
from training.optimiser import Optimiser
from training.run_folder import RunFolder
from training.runtime import Indices, Runtime
from training.settings import TrainSettings
from training.stopping import Stopped, StopRequest, stop_requests
from training.task import Plan, Task

logger = logging.getLogger(__name__)

LOG_EVERY_SECONDS = 2
"""The host waits for the GPU only this often."""


class DivergedError(UserError):
    """A loss or a weight is no longer finite."""


@dataclass(slots=True)
class State:
    """With the weights and the optimiser, all that a checkpoint holds.

    Data order, masks and dropout derive from the seed and the step, so no generator is saved.
    """

    step: int = 0
    history: list[Record] = field(default_factory=list)
    seconds: float = 0.0
    best_step: int = 0
    best_score: float = -math.inf
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)

    @property
    def best_record(self) -> Record:
        return next(record for record in self.history if record["step"] == self.best_step)


class Loop:
    def __init__(
        self, task: Task, plan: Plan, settings: TrainSettings, runtime: Runtime, folder: RunFolder
    ) -> None:
        self._task, self._plan, self._settings = task, plan, settings
        self._runtime, self._team, self._folder = runtime, runtime.team, folder
        self._network = task.model.network
        self._optimiser = Optimiser(self._network, settings, runtime)
        self._state = self._resume()
        self._log: MetricsLog | None = None
        self._pending: list[tuple[Indices, torch.Tensor]] = []
        self._counted = self._logged = self._saved = time.monotonic()

    def run(self) -> State:
        """Trains to the plan's end and leaves the final weights in the task's model."""
        plan, state = self._plan, self._state
        logger.info(
            "Training on %s: steps %d to %d, with %d examples a step and %d steps an epoch.",
            *(self._runtime.describe(), state.step, plan.steps),
            *(plan.batch_size, plan.steps_per_epoch),
        )
        if late := [e for e in self._settings.keep_epochs if e * plan.steps_per_epoch > plan.steps]:
            logger.info("The run ends before epoch %d, so that one is not kept.", min(late))
        if self._team.is_leader:
            self._log = MetricsLog(self._folder.path, state.history)
        if not state.history:
            self._record([{"step": 0, "epoch": 0} | self._validate()])
        with stop_requests() as stop, progress("Training", plan.steps, state.step) as meter:
            self._network.train()
            self._logged = time.monotonic()
            for epoch, examples in self._remaining_batches():
                self._step(epoch, examples, stop, meter)
        self._count_time()
        if state.best_weights:
            self._network.load_state_dict(state.best_weights)
        self._network.eval()
        return state

    def _remaining_batches(self) -> Iterator[tuple[int, Indices]]:
        while (left := self._plan.steps - self._state.step) > 0:
            epoch, done = divmod(self._state.step, self._plan.steps_per_epoch)
            for batch in self._plan.batches(epoch, len(self._task.token_counts))[
                done : done + left
            ]:
                yield epoch, batch

    def _step(self, epoch: int, examples: Indices, stop: StopRequest, meter: Meter) -> None:
        plan, state = self._plan, self._state
        loss = self._accumulate(epoch, examples, stop)
        now = time.monotonic()
        stopping, log_due, save_due = self._team.any(
            stop.requested,
            now - self._logged >= LOG_EVERY_SECONDS,
            now - self._saved >= self._settings.checkpoint_minutes * 60,
        )
        if stopping:
            # A step can take minutes, so this one is dropped. It has not touched the weights.
            self._flush(meter)
            self._save()
            raise Stopped(state.step, stop)
        self._optimiser.step(plan.rate_factor(state.step))
        state.step += 1
        self._pending.append((examples, loss))
        finished_epochs, into_epoch = divmod(state.step, plan.steps_per_epoch)
        validation_due = not into_epoch or state.step == plan.steps
        if log_due or save_due or validation_due:
            self._flush(meter, validate=validation_due)
        if not into_epoch and finished_epochs in self._settings.keep_epochs:
            self._team.lead(lambda: self._keep(finished_epochs))
        if save_due:
            self._save()

    def _accumulate(self, epoch: int, examples: Indices, stop: StopRequest) -> torch.Tensor:
        """This process's part of the step's mean loss, and of its gradient."""
        task, runtime = self._task, self._runtime
        labels = max(int(task.label_counts[examples].sum()), 1)
        seeds = np.random.SeedSequence([self._plan.seed, self._state.step, self._team.rank])
        while True:
            torch.manual_seed(int(seeds.generate_state(1)[0]))
            total = torch.zeros((), device=runtime.device)
            passes = runtime.passes(examples, task.token_counts, packed=task.packed)
            try:
                for part in passes:
                    if stop.requested:
                        break
                    with runtime.autocast():
                        loss = task.summed_loss(part, epoch) / labels
                    self._optimiser.backward(loss)
                    total += loss.detach()
                return total
            except torch.OutOfMemoryError:
                runtime.halve_passes(task.token_counts[part], packed=task.packed)
                logger.info("The GPU ran out of memory, so each pass is now half as large.")
                self._optimiser.discard_gradients()

    def _flush(self, meter: Meter, *, validate: bool = False) -> None:
        """Fetch the losses of the steps since the last call, and record them."""
        if not self._pending:
            return
        losses = self._team.sum(torch.stack([loss for _, loss in self._pending])).tolist()
        tokens = sum(int(self._task.token_counts[examples].sum()) for examples, _ in self._pending)
        speed = tokens / (time.monotonic() - self._logged)
        first_step = self._state.step - len(losses) + 1
        records: list[Record] = []
        for step, ((examples, _), loss) in enumerate(
            zip(self._pending, losses, strict=True), first_step
        ):
            self._require_finite(math.isfinite(loss), "The loss", step)
            records.append(
                {
                    "step": step,
                    "epoch": round(step / self._plan.steps_per_epoch, 4),
                    "loss": loss,
                    "labels": int(self._task.label_counts[examples].sum()),
                    "learning_rate": self._settings.learning_rate
                    * self._plan.rate_factor(step - 1),
                    "tokens_per_second": round(speed, 1),
                }
            )
        meter.advance(len(losses), f"loss {np.mean(losses):.3f}, {speed:,.0f} tokens/s")
        if validate:
            records[-1] |= self._validate()
        self._record(records)
        self._pending.clear()
        self._logged = time.monotonic()

    def _validate(self) -> Record:
        state = self._state
        self._network.eval()
        with torch.no_grad(), self._runtime.autocast():
            scores = self._task.validate()
        self._network.train()
        self._require_finite(
            math.isfinite(scores["validation_loss"]), "The validation loss", state.step
        )
        shown = (f"{name.replace('_', ' ')} {value:.4f}" for name, value in scores.items())
        logger.info("Step %d: %s", state.step, ", ".join(shown))
        if self._task.best_by and state.step and self._is_best(scores[self._task.best_by], scores):
            state.best_step, state.best_score = state.step, scores[self._task.best_by]
            weights = self._network.state_dict().items()
            state.best_weights = {name: value.to("cpu", copy=True) for name, value in weights}
        return scores

    def _is_best(self, score: float, scores: Record) -> bool:
        """Equal scores are common on a small set, and then the lower loss wins."""
        state, best = self._state, self._state.best_record
        return (score, -scores["validation_loss"]) > (state.best_score, -best["validation_loss"])

    def _record(self, records: list[Record]) -> None:
        self._state.history += records
        self._team.lead(lambda: self._log.add(records) if self._log else None)

    def _keep(self, epoch: int) -> None:
        with atomic_folder(self._folder.path / f"epoch-{epoch}") as folder:
            self._task.model.save(folder)

    def _save(self) -> None:
        # The last update has not shown in a loss yet, and must not replace a good checkpoint.
        finite = all(bool(weights.isfinite().all()) for weights in self._network.parameters())
        self._require_finite(finite, "A weight", self._state.step)
        self._count_time()
        checkpoint = {
            "state": {name: getattr(self._state, name) for name in State.__slots__},
            "weights": self._network.state_dict(),
            "optimiser": self._optimiser.state(),
        }
        self._team.lead(lambda: self._folder.save_checkpoint(checkpoint))
        self._saved = self._logged = time.monotonic()

    def _resume(self) -> State:
        state = State()
        if checkpoint := self._folder.load_checkpoint():
            self._network.load_state_dict(checkpoint["weights"])
            self._optimiser.restore(checkpoint["optimiser"])
            state = State(**checkpoint["state"])
        (differs,) = self._team.any(state.step != self._team.lead(lambda: state.step))
        require(not differs, f"Not every machine sees {self._folder.path}. Use a shared disk.")
        return state

    def _count_time(self) -> None:
        now = time.monotonic()
        self._state.seconds += now - self._counted
        self._counted = now

    def _require_finite(self, finite: bool, what: str, step: int) -> None:
        if not finite:
            raise DivergedError(
                f"{what} is not finite at step {step}, so the run stopped. Any checkpoint in "
                f"{self._folder.path} is from before that. Resume with --precision fp32, or "
                "start a new run with a lower --learning-rate."
            )
