"""The processes that train together under `torchrun`. A single process is a team of one."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from meda_core.errors import UserError

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Team:
    rank: int = 0
    size: int = 1

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def sum(self, tensor: torch.Tensor) -> torch.Tensor:
        """Adds up over the processes, in place."""
        if self.size > 1:
            dist.all_reduce(tensor)
        return tensor

    def any(self, *flags: bool) -> list[bool]:
        """Each flag, raised if any process raises it. It goes over the CPU and stalls no GPU."""
        return [count > 0 for count in self.sum(torch.tensor(flags, dtype=torch.int32)).tolist()]

    def sum_gradients(self, parameters: Iterable[torch.Tensor]) -> None:
        if self.size == 1:
            return
        pending = []
        for parameter in parameters:
            if parameter.grad is None:  # A short last step leaves some processes without examples.
                parameter.grad = torch.zeros_like(parameter)
            pending.append(dist.all_reduce(parameter.grad, async_op=True))
        for work in pending:
            work.wait()

    def lead(self, action: Callable[[], T]) -> T:
        """Runs `action` in the leader alone. Every process gets its result or its failure."""
        if self.size == 1:
            return action()
        outcome: list[Any] = [None]
        if self.is_leader:
            try:
                outcome = [action()]
            except (UserError, OSError) as error:
                outcome = [error]
        dist.broadcast_object_list(outcome, device=torch.device("cpu"))
        if isinstance(outcome[0], UserError | OSError):
            raise outcome[0]
        result: T = outcome[0]
        return result


@contextmanager
def join_team(device: torch.device) -> Iterator[Team]:
    if "TORCHELASTIC_RUN_ID" not in os.environ and int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team()
        return
    dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
