"""Dropout for the CPU, where torch's own spends much of a step on drawing random numbers."""

from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_ATTENTION = "meda_cpu"


def use_cheap_dropout(model: PreTrainedModel) -> None:
    """Changes how the masks are drawn. The weights and the saved model stay as they are."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout and 0 < child.p < 1:
                setattr(module, name, _Dropout(child.p).train(child.training))
    if model.config._attn_implementation == "sdpa" and model.is_backend_compatible():
        AttentionInterface.register(_ATTENTION, attention)
        AttentionMaskInterface.register(_ATTENTION, sdpa_mask)
        model.set_attn_implementation(_ATTENTION)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def keep_mask(like: torch.Tensor, rate: float) -> torch.Tensor:
    """Ones, with zeros at `rate`. An element takes 16 random bits. torch's seed decides them."""
    generator = np.random.SFC64(int(torch.randint(2**62, ())))
    bits = generator.random_raw(like.numel() // 4 + 1).view(np.uint16)[: like.numel()]
    keep = (bits >= min(round(rate * 2**16), 2**16 - 1)).view(np.uint8)
    return torch.from_numpy(keep).view(like.shape).to(like.dtype)


class _Dropout(nn.Dropout):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return input
        kept: torch.Tensor = input * keep_mask(input, self.p)
        return kept.mul_(1 / (1 - self.p))


def attention(
    module: nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    **kwargs: Any,
) -> tuple[torch.Tensor, None]:
    """torch's fused attention has no dropout on the CPU, and falls back to a slow path in fp32."""
    if not dropout or not query.is_cpu:
        return sdpa_attention_forward(
            module, query, key, value, attention_mask, dropout=dropout, scaling=scaling, **kwargs
        )
    scores = (query * (scaling or query.size(-1) ** -0.5)) @ key.transpose(2, 3)
    if attention_mask is not None:
        scores.masked_fill_(~attention_mask, torch.finfo(scores.dtype).min)
    weights = scores.softmax(-1)
    output = (weights * keep_mask(weights, dropout)) @ value
    return (output / (1 - dropout)).transpose(1, 2).contiguous(), None
