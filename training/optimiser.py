"""AdamW with clipping and, in fp16, loss scaling. Nothing here waits for the GPU."""

import re
from typing import Any

import torch

from training.runtime import Runtime
from training.settings import Precision, TrainSettings

_LAYER = re.compile(r"\.layers?\.(\d+)\.")


class Optimiser:
    def __init__(self, network: torch.nn.Module, settings: TrainSettings, runtime: Runtime) -> None:
        self._settings, self._team = settings, runtime.team
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        self._groups = _groups(network, settings)
        self._adam = torch.optim.AdamW(
            [group for _, group in self._groups],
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
        for (scale, _), group in zip(self._groups, self._adam.param_groups, strict=True):
            group["lr"] = self._settings.learning_rate * rate_factor * scale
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


def _groups(
    network: torch.nn.Module, settings: TrainSettings
) -> list[tuple[float, dict[str, Any]]]:
    """The weights by their share of the learning rate. Biases and normalisation do not decay."""
    named = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
    layers = {name: int(found[1]) for name in named if (found := _LAYER.search(name))}
    top = max(layers.values(), default=0)
    by_scale: dict[float, list[torch.Tensor]] = {}
    for name, weights in named.items():
        layer = layers.get(name, -1 if "embeddings" in name else top)
        by_scale.setdefault(settings.rate_scale(top - layer), []).append(weights)
    return [
        (scale, {"params": [each for each in weights if (each.ndim > 1) == decays]} | options)
        for scale, weights in by_scale.items()
        for decays, options in ((True, {}), (False, {"weight_decay": 0.0}))
    ]
