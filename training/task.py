"""What the training loop needs of a job."""

import math
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import torch

from training.models import Trainable
from training.runtime import Indices
from training.settings import TrainSettings


class Task(Protocol):
    token_counts: Indices
    """For each training example."""
    label_counts: Indices
    """For each training example. A step's loss is the mean over all its labels."""
    packed: bool
    """Whether the examples of a pass share rows, instead of being padded to the longest."""
    best_by: str | None
    """The validation score whose highest value picks the final weights. None keeps the last."""

    @property
    def model(self) -> Trainable: ...

    def summed_loss(self, examples: Indices, epoch: int) -> torch.Tensor:
        """The loss of these training examples, added up over their labels."""

    def validate(self) -> dict[str, float]:
        """Scores by name, among them `validation_loss`. Called in every process."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Plan:
    """Which examples and which learning rate each step has. The hardware plays no part."""

    batch_size: int
    steps_per_epoch: int
    steps: int
    warmup_steps: int
    seed: int

    @classmethod
    def of(cls, settings: TrainSettings, examples: int, *, batch_size: int, epochs: int) -> Self:
        """`batch_size` and `epochs` are the job's choices, for where the settings leave it open."""
        batch_size = min(settings.batch_size or batch_size, examples)
        steps_per_epoch = math.ceil(examples / batch_size)
        steps = settings.max_steps or steps_per_epoch * (settings.epochs or epochs)
        if settings.warmup_epochs is None:
            warmup_steps = math.ceil(settings.warmup_share * steps)
        else:
            warmup_steps = min(settings.warmup_epochs * steps_per_epoch, steps)
        return cls(
            batch_size=batch_size,
            steps_per_epoch=steps_per_epoch,
            steps=steps,
            warmup_steps=warmup_steps,
            seed=settings.seed,
        )

    def rate_factor(self, step: int) -> float:
        """For the step after `step` finished ones. Never 0, which would waste a step."""
        if step < self.warmup_steps:
            return (step + 1) / self.warmup_steps
        return (self.steps - step) / (self.steps - self.warmup_steps)

    def batches(self, epoch: int, examples: int) -> list[Indices]:
        """Every example once, at random: batches of like length would be batches of like labels."""
        random = np.random.default_rng([self.seed, epoch])
        order = random.permutation(examples)
        batches = np.split(order, range(self.batch_size, len(order), self.batch_size))
        return [batches[index] for index in random.permutation(len(batches))]
