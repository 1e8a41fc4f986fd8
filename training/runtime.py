"""Where and how a model runs: device, precision, and the size of one pass."""

import ctypes
import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import PreTrainedModel

from meda_core.errors import first_line, require
from training.cpu_dropout import use_cheap_dropout
from training.settings import Device, Precision, TrainSettings
from training.team import Team, join_team

logger = logging.getLogger(__name__)

Indices = NDArray[np.int64]

CPU_TOKENS_PER_PASS = 2048
GPU_TOKENS_PER_PASS = 65_536
"""Enough to fill an H100. Smaller cards start lower."""
GPU_BYTES_PER_TOKEN = 1_000_000
"""About twice what BERT-base needs. If a model needs more, the loop halves the pass."""

_DTYPES = {
    Precision.FP32: torch.float32,
    Precision.BF16: torch.bfloat16,
    Precision.FP16: torch.float16,
}


@dataclass(slots=True)
class Runtime:
    device: torch.device
    precision: Precision
    team: Team
    micro_batch_size: int | None
    tokens_per_pass: int

    def adopt(self, model: torch.nn.Module) -> None:
        model.to(self.device)
        if self.device.type == "cpu" and isinstance(model, PreTrainedModel):
            use_cheap_dropout(model)

    def freeze(self, model: torch.nn.Module) -> None:
        """For prediction. The weights are rounded once, as autocast would do in every pass."""
        model.to(self.device).eval().requires_grad_(False)
        for module in model.modules():
            if isinstance(module, torch.nn.Linear):
                module.to(_DTYPES[self.precision])

    def autocast(self) -> torch.autocast:
        mixed = self.precision is not Precision.FP32
        return torch.autocast(self.device.type, _DTYPES[self.precision] if mixed else None, mixed)

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        """A copy from pinned memory does not wait for the GPU."""
        tensor = torch.from_numpy(array)
        if self.device.type == "cuda":
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor

    def passes(
        self, examples: Indices, token_counts: Indices, *, packed: bool = False
    ) -> list[Indices]:
        """This process's share of `examples`, in micro-batches of like length."""
        mine = examples[self.team.rank :: self.team.size]
        mine = mine[np.argsort(-token_counts[mine], kind="stable")]
        passes = []
        while len(mine):
            if packed:
                running = token_counts[mine[: self.tokens_per_pass]].cumsum()
                fitting = (running <= self.tokens_per_pass).sum()
            else:
                fitting = self.tokens_per_pass // token_counts[mine[0]]
            size = self.micro_batch_size or max(int(fitting), 1)
            passes.append(mine[:size])
            mine = mine[size:]
        return passes

    def halve_passes(self, failed: Indices, *, packed: bool = False) -> None:
        """`failed` has the token counts of the pass that did not fit."""
        require(
            len(failed) > 1,
            "The GPU ran out of memory on a single example. Free it, or choose a smaller model.",
        )
        self.tokens_per_pass = int(
            failed.sum() // 2 if packed else failed.max() * (len(failed) // 2)
        )
        self.micro_batch_size = None

    def can_compile(self) -> bool:
        """Compute nodes often lack a C compiler or Python's headers."""
        try:
            torch.compile(lambda x: x.sin() + 1)(torch.zeros(8, device=self.device))
        except RuntimeError as error:
            logger.warning("torch.compile fails here, so training is slower: %s", first_line(error))
            return False
        return True

    def describe(self) -> str:
        on_gpu = self.device.type == "cuda"
        name = (
            torch.cuda.get_device_name() if on_gpu else f"CPU ({torch.get_num_threads()} threads)"
        )
        return f"{self.team.size} × {name}, {self.precision}"


def solo_runtime(wanted: Device, precision: Precision) -> Runtime:
    """For a process on its own. What is left open is chosen to suit the hardware."""
    device, tokens_per_pass = _choose_device(wanted), CPU_TOKENS_PER_PASS
    if device.type == "cuda":
        fitting = torch.cuda.get_device_properties(device).total_memory // GPU_BYTES_PER_TOKEN
        tokens_per_pass = min(GPU_TOKENS_PER_PASS, 1 << (fitting.bit_length() - 1))
    if precision is Precision.AUTO:
        precision = fastest_precision(device)
    return Runtime(device, precision, Team(), None, tokens_per_pass)


@contextmanager
def open_runtime(settings: TrainSettings) -> Iterator[Runtime]:
    runtime = solo_runtime(settings.device, settings.precision)
    if runtime.device.type == "cuda":
        torch.cuda.set_device(runtime.device)
    else:
        keep_freed_memory()
    with join_team(runtime.device) as team:
        if not team.is_leader:
            logging.disable(logging.INFO)
        yield replace(runtime, team=team, micro_batch_size=settings.micro_batch_size)


def fastest_precision(device: torch.device) -> Precision:
    """Emulated bf16 is slower than fp32, so it is chosen only where the hardware has it."""
    if device.type == "cuda":
        return gpu_precision(torch.cuda.get_device_capability(device))
    features = torch.cpu.get_capabilities()
    native = features.get("avx512_bf16") or features.get("amx_bf16")
    return Precision.BF16 if native else Precision.FP32


def gpu_precision(capability: tuple[int, int]) -> Precision:
    """Tensor cores came with Volta (7.0, the V100), and bf16 with Ampere (8.0)."""
    if capability >= (8, 0):
        return Precision.BF16
    return Precision.FP16 if capability >= (7, 0) else Precision.FP32


def _choose_device(wanted: Device) -> torch.device:
    if wanted is Device.CPU or (wanted is Device.AUTO and not torch.cuda.is_available()):
        return torch.device("cpu")
    index, count = int(os.environ.get("LOCAL_RANK", 0)), torch.cuda.device_count()
    require(
        index < count,
        f"torch sees {count} GPUs, and this process needs number {index + 1}. "
        "Start no more processes than there are GPUs, or use --device cpu.",
    )
    return torch.device("cuda", index)


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the kernel, which then zeroes them again on every pass."""
    if platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_max = -1, -4
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(m_mmap_max, 0)
        mallopt(m_trim_threshold, -1)
