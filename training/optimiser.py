"""AdamW with clipping and, in fp16, loss scaling. Nothing here waits for the GPU."""

from typing import Any

import torch

from training.runtime import Runtime
from training.settings import Precision, TrainSettings


class Optimiser:
    def __init__(self, network: torch.nn.Module, settings: TrainSettings, runtime: Runtime) -> None:
        self._settings, self._team = settings, runtime.team
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [p for p in self._parameters if p.ndim > 1]},
            {"params": [p for p in self._parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self._adam = torch.optim.AdamW(
            groups,
            betas=settings.betas,
            eps=settings.epsilon,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        scaled = runtime.precision is Precision.FP16
        self._scaler = torch.amp.GradScaler(runtime.device.type, enabled=scaled)
        # The scale is made on first use, which a process without examples would never reach.
        self._scaler.scale(torch.zeros((), device=runtime.device))

    def backward(self, loss: torch.Tensor) -> None:
        self._scaler.scale(loss).backward()

    def step(self, rate_factor: float) -> None:
        self._team.sum_gradients(self._parameters)
        self._scaler.unscale_(self._adam)
        torch.nn.utils.clip_grad_norm_(self._parameters, self._settings.max_gradient_norm)
        for group in self._adam.param_groups:
            group["lr"] = self._settings.learning_rate * rate_factor
        self._scaler.step(self._adam)
        self._scaler.update()
        self.discard_gradients()

    def discard_gradients(self) -> None:
        self._adam.zero_grad()

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "scaler": self._scaler.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        if state["scaler"]:  # Empty when the run so far had another precision.
            self._scaler.load_state_dict(state["scaler"])
