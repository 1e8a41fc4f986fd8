"""The masked-word loss, with logits for the masked positions only."""

import torch
from torch import nn
from transformers import PreTrainedModel

from training.pretrain.masking import IGNORED

_ROBERTA_HEAD = ("lm_head",)
HEADS = {
    "bert": ("cls",),
    "camembert": _ROBERTA_HEAD,
    "distilbert": ("vocab_transform", "activation", "vocab_layer_norm", "vocab_projector"),
    "modernbert": ("head", "decoder"),
    "roberta": _ROBERTA_HEAD,
    "xlm-roberta": _ROBERTA_HEAD,
}
"""The modules from the encoder's output to the logits. Other models run whole, more slowly."""


class MaskedLoss:
    def __init__(self, network: PreTrainedModel) -> None:
        names = HEADS.get(network.config.model_type, ())
        self._body = network.base_model if names else network
        self._head = nn.Sequential(*(getattr(network, name) for name in names))

    def __call__(
        self,
        inputs: torch.Tensor,
        attention_mask: torch.Tensor | None,
        positions: torch.Tensor,
        labels: torch.Tensor,
    ) -> torch.Tensor:
        """Added up over the labels."""
        states = self._body(input_ids=inputs, attention_mask=attention_mask)[0]
        return self._predict(states, positions, labels)

    def compile(self) -> None:
        """Layers share one graph, so this is far quicker than compiling the whole model."""
        for module in self._body.modules():
            if isinstance(module, nn.ModuleList):
                for layer in module:
                    layer.compile(dynamic=False)
        self._predict = torch.compile(self._predict, dynamic=False)  # type: ignore[method-assign]

    def _predict(
        self, states: torch.Tensor, positions: torch.Tensor, labels: torch.Tensor
    ) -> torch.Tensor:
        logits = self._head(states.flatten(0, 1).index_select(0, positions))
        return nn.functional.cross_entropy(logits, labels, ignore_index=IGNORED, reduction="sum")
