"""The masked-word loss, computed for the masked positions only."""

import torch
from torch import nn
from transformers import PreTrainedModel

from training.narrowing import narrow_last_layer
from training.pretrain.masking import IGNORED

HEADS = {
    "bert": ("cls",),
    "distilbert": ("vocab_transform", "activation", "vocab_layer_norm", "vocab_projector"),
    "modernbert": ("head", "decoder"),
    **dict.fromkeys(("camembert", "roberta", "xlm-roberta"), ("lm_head",)),
}
"""The modules from the encoder's output to the logits. Other models run whole, more slowly."""


class MaskedLoss:
    """Takes over the network's forward pass. Its weights and what it saves stay as they are."""

    def __init__(self, network: PreTrainedModel) -> None:
        head = HEADS.get(network.config.model_type, ())
        self._body = network.base_model if head else network
        self._head = nn.Sequential(*(getattr(network, name) for name in head))
        self._positions = torch.empty(0)
        self._narrowed = narrow_last_layer(network, self._masked)

    def __call__(
        self,
        inputs: torch.Tensor,
        attention_mask: torch.Tensor | None,
        positions: torch.Tensor,
        labels: torch.Tensor,
    ) -> torch.Tensor:
        """Added up over the labels."""
        self._positions = positions
        states = self._body(input_ids=inputs, attention_mask=attention_mask)[0]
        return self._predict(states if self._narrowed else self._masked(states), labels)

    def compile(self) -> None:
        """Layers share one graph, so this is far quicker than compiling the whole model."""
        for module in self._body.modules():
            if isinstance(module, nn.ModuleList):
                for layer in module:
                    layer.compile(dynamic=False)
        self._predict = torch.compile(self._predict, dynamic=False)  # type: ignore[method-assign]

    def pass_states_in_bf16(self) -> None:
        """Autocast hands fp32 from each normalisation to the next, which a GPU must store and load.

        Where the residual is normalised in every layer, its rounding errors do not pile up.
        """
        for module in self._body.modules():
            if self._narrowed and isinstance(module, nn.LayerNorm):
                module.register_forward_hook(_to_bf16)

    def _masked(self, states: torch.Tensor) -> torch.Tensor:
        return states.flatten(0, 1).index_select(0, self._positions)[None]

    def _predict(self, states: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        logits = self._head(states.squeeze(0))
        return nn.functional.cross_entropy(logits, labels, ignore_index=IGNORED, reduction="sum")


def _to_bf16(module: nn.Module, inputs: object, output: torch.Tensor) -> torch.Tensor:
    return output.bfloat16()
