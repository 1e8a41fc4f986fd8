"""Running an encoder on inputs of unlike length, with padding only inside attention."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface

from training.cpu_dropout import attention
from training.models import Model
from training.runtime import Indices, Runtime

_NAME = "meda_unpadded"
_ARCHITECTURES = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")
"""Those that are given positions, and in which tokens meet only in plain attention."""
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""Not cuDNN's, which builds a plan for each new shape, and most batches here have one."""


class _Layout(NamedTuple):
    tokens: torch.Tensor
    """For each place of the padded inputs, its token. Padding repeats one."""
    places: torch.Tensor
    """For each token, its place."""
    is_token: torch.Tensor


class Forward:
    """A model's logits. Where the architecture allows it, all inputs go through as one row."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.packs = model.network.config.model_type in _ARCHITECTURES
        if self.packs:
            AttentionInterface.register(_NAME, _attention)
            model.network.set_attn_implementation(_NAME)

    def __call__(self, inputs: Sequence[Sequence[int] | Indices], runtime: Runtime) -> torch.Tensor:
        """In fp32: a row for each token, input after input, or for each input if the head pools."""
        model, tensor = self._model, runtime.tensor
        ids, lengths = np.concatenate(inputs), np.array([len(each) for each in inputs])
        is_token = np.arange(lengths.max()) < lengths[:, None]
        tokens, places = is_token.cumsum() - 1, tensor(np.flatnonzero(is_token))
        if self.packs:
            arguments: dict[str, Any] = {
                "input_ids": tensor(ids[None]),
                "position_ids": tensor(is_token.nonzero()[1][None] + model.first_position),
                "layout": _Layout(tensor(tokens), places, tensor(is_token)),
            }
        else:
            padded = np.where(is_token, ids[tokens].reshape(is_token.shape), model.encoder.pad_id)
            arguments = {"input_ids": tensor(padded), "attention_mask": tensor(is_token)}
        with sdpa_kernel(_KERNELS):
            logits: torch.Tensor = model.network(**arguments)[0].float()
        if logits.ndim == 2:
            return logits
        return logits[0] if self.packs else logits.flatten(0, 1).index_select(0, places)


def _attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    layout: _Layout,
    **kwargs: Any,
) -> tuple[torch.Tensor, None]:
    def padded(states: torch.Tensor) -> torch.Tensor:
        by_place = states[0].transpose(0, 1).index_select(0, layout.tokens)
        return by_place.unflatten(0, layout.is_token.shape).transpose(1, 2)  # type: ignore[no-any-return]

    mask = layout.is_token[:, None, None, :]
    output, _ = attention(module, padded(query), padded(key), padded(value), mask, **kwargs)
    return output.flatten(0, 1).index_select(0, layout.places)[None], None
