"""Running an encoder on inputs of unlike length, with padding only inside attention."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface

from training.cpu_dropout import attention
from training.models import Model
from training.narrowing import narrow_last_layer
from training.packing import pack, spread
from training.runtime import Indices, Runtime

_NAME = "meda_unpadded"
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""Not cuDNN's, which builds a plan for each new shape, and most batches here have one."""
_LENGTH_STEP, _WIDTH_STEP = 32, 16
"""A CPU builds and keeps kernels for each shape, which scatters its memory. So shapes are few."""


class _Layout(NamedTuple):
    places: torch.Tensor
    """For each token, its place in the packed rows."""
    tokens: torch.Tensor
    """For each place, its token. Padding has the first."""
    mask: torch.Tensor


class Forward:
    """A head's logits in fp32: a row for each input if it is `pooled`, else for each token.

    Where the architecture allows it, the inputs go through as one long row.
    """

    def __init__(self, model: Model, *, pooled: bool) -> None:
        self._model, self._pooled, self._starts = model, pooled, torch.empty(0)
        self.packs = narrow_last_layer(model.network, self._read_by_head)
        if self.packs:
            AttentionInterface.register(_NAME, _attention)
            model.network.set_attn_implementation(_NAME)

    def __call__(self, inputs: Sequence[Sequence[int] | Indices], runtime: Runtime) -> torch.Tensor:
        ids, lengths = np.concatenate(inputs), np.array([len(each) for each in inputs])
        with sdpa_kernel(_KERNELS):
            return (self._as_one_row if self.packs else self._padded)(ids, lengths, runtime).float()

    def _as_one_row(self, ids: Indices, lengths: Indices, runtime: Runtime) -> torch.Tensor:
        model, tensor, filler = self._model, runtime.tensor, (0, -len(ids) % _LENGTH_STEP)
        places, owners = pack(lengths, lengths.max() + -lengths.max() % _WIDTH_STEP)
        tokens, owner = np.zeros(owners.size, np.int64), tensor(owners)
        tokens[places] = np.arange(len(places))
        mask = owner[:, None, :, None] == owner[:, None, None, :]
        self._starts = tensor(lengths.cumsum() - lengths)
        logits: torch.Tensor = model.network(
            input_ids=tensor(np.pad(ids, filler)[None]),
            position_ids=tensor(np.pad(spread(lengths)[1], filler)[None] + model.first_position),
            layout=_Layout(tensor(np.pad(places, filler)), tensor(tokens), mask),
        )[0]
        return logits if self._pooled else logits[0, : len(ids)]

    def _padded(self, ids: Indices, lengths: Indices, runtime: Runtime) -> torch.Tensor:
        model, tensor = self._model, runtime.tensor
        is_token = np.arange(lengths.max()) < lengths[:, None]
        rows = np.full(is_token.shape, model.encoder.pad_id)
        rows[is_token] = ids
        logits: torch.Tensor = model.network(tensor(rows), attention_mask=tensor(is_token))[0]
        return logits if self._pooled else logits[tuple(map(tensor, spread(lengths)))]

    def _read_by_head(self, states: torch.Tensor) -> torch.Tensor:
        return states[0].index_select(0, self._starts)[:, None] if self._pooled else states


def _attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: object,
    *,
    layout: _Layout,
    **kwargs: Any,
) -> tuple[torch.Tensor, None]:
    def packed(states: torch.Tensor) -> torch.Tensor:
        by_place = states[0].transpose(0, 1).index_select(0, layout.tokens)
        return by_place.view(len(layout.mask), -1, *by_place.shape[1:]).transpose(1, 2)

    output, _ = attention(module, packed(query), packed(key), packed(value), layout.mask, **kwargs)
    return output.flatten(0, 1).index_select(0, layout.places)[None], None
