"""Running the end of an encoder's last layer on only the positions that a head reads."""

from collections.abc import Callable

import torch
from transformers import PreTrainedModel

_AFTER_ATTENTION = {
    **dict.fromkeys(
        ("bert", "camembert", "roberta", "xlm-roberta"), "encoder.layer.{last}.attention.output"
    ),
    "distilbert": "transformer.layer.{last}.sa_layer_norm",
}
"""The module of the last layer from which on each position is on its own.

Only layers that normalise after adding the residual have one.
"""


def narrow_last_layer(
    network: PreTrainedModel, select: Callable[[torch.Tensor], torch.Tensor]
) -> bool:
    """Makes the encoder give `select(states)`, and says whether this architecture allows it."""
    if (name := _AFTER_ATTENTION.get(network.config.model_type)) is None:
        return False
    module = network.base_model.get_submodule(
        name.format(last=network.config.num_hidden_layers - 1)
    )
    whole = module.forward
    # Not a hook, which torch.compile would miss when it reuses the other layers' graph.
    module.forward = lambda *states: whole(*map(select, states))
    return True
