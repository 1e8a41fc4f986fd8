"""Loading and saving Hugging Face models."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, PreTrainedModel

from meda_core.errors import UserError, first_line, require
from meda_core.files import file_checksum, value_checksum
from meda_core.tokenizer import TextEncoder, loading
from training.embed.paths import is_vectors
from training.embed.vectors import load_vectors

logger = logging.getLogger(__name__)

_WEIGHTS = (".safetensors", ".bin")


class Trainable(Protocol):
    """What a run trains, saves and describes in its card."""

    @property
    def network(self) -> torch.nn.Module: ...

    @property
    def restricted_sources(self) -> list[str]: ...

    def card_notes(self) -> tuple[str, str]:
        """Lines for the card's front matter, and what the user must know of the model's input."""

    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True, slots=True)
class Model:
    network: PreTrainedModel
    encoder: TextEncoder

    @property
    def first_position(self) -> int:
        """RoBERTa and its kin count positions from just after the padding id."""
        embeddings = getattr(self.network.base_model, "embeddings", None)
        padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        return 0 if padding is None else int(padding) + 1

    @property
    def max_length(self) -> int:
        """The longest input, special tokens included."""
        return int(self.network.config.max_position_embeddings) - self.first_position

    @property
    def spacing(self) -> bool:
        """Whether the model was adapted to text with the paper's spacing."""
        return bool(self._notes.get("spacing"))

    @property
    def restricted_sources(self) -> list[str]:
        return list(self._notes.get("restricted_sources", []))

    def note_corpus(self, *, spacing: bool, restricted_sources: list[str]) -> None:
        """Kept in `config.json`, so it passes on to every model that is made from this one."""
        restricted = sorted({*self.restricted_sources, *restricted_sources})
        self.network.config.meda = {"spacing": spacing, "restricted_sources": restricted}

    def card_notes(self) -> tuple[str, str]:
        return (
            "library_name: transformers\n",
            "It was trained on text with spaces between alphanumeric and other characters. "
            "Prepare its input in the same way." * self.spacing,
        )

    def save(self, folder: Path) -> None:
        with saving_weights(folder):
            self.network.save_pretrained(folder)
        self.encoder.save(folder)

    @property
    def _notes(self) -> dict[str, Any]:
        return getattr(self.network.config, "meda", {})


@contextmanager
def saving_weights(folder: Path) -> Iterator[None]:
    """Around the writing of `config.json` and the weights."""
    try:
        yield
    except SafetensorError as error:
        raise UserError(f"Cannot save the model: {first_line(error)}") from error
    # safetensors ignores the umask, which locks colleagues out of a shared folder's weights.
    for weights in folder.glob("*.safetensors"):
        shutil.copymode(folder / "config.json", weights)


def load_model(
    auto_class: Any, name: str, encoder: TextEncoder, *, seed: int, fresh: bool, **config: Any
) -> Model:
    """In fp32. Weights that `name` lacks, or all if `fresh`, are drawn from `seed`."""
    torch.manual_seed(seed)
    with loading("model", name):
        configuration = AutoConfig.from_pretrained(name)
        relabelled = configuration.id2label != config.get("id2label", configuration.id2label)
        configuration.update(config)
        if getattr(configuration, "max_position_embeddings", 0) <= 0:
            raise ValueError("it is not a BERT-style model, as it states no longest input")
        if fresh:
            network = auto_class.from_config(configuration, dtype=torch.float32)
        else:
            network = _load_weights(auto_class, name, configuration, relabelled)
    size = network.get_input_embeddings().num_embeddings
    require(
        len(encoder.tokenizer) <= size,
        f"'{name}' has room for {size:,} tokens, but the tokenizer has {len(encoder.tokenizer):,}. "
        "Use the model's own tokenizer or, with fresh weights, raise vocab_size.",
    )
    return Model(network, encoder)


def model_identity(name: str) -> str:
    """A hub name as it is; a local model by its content, wherever it lies."""
    path = Path(name)
    stats = {file.resolve(): file.stat() for file in (path, *path.glob("*")) if file.exists()}
    stamps = frozenset((f, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f, s in stats.items())
    return _identity(name, stamps)


@cache
def _identity(name: str, _stamps: object) -> str:
    """The runs of a comparison share a model, which is read again only if its files change."""
    path = Path(name)
    if is_vectors(name):
        return load_vectors(path).identity()
    if not path.exists():
        return name
    files = [path] if path.is_file() else sorted(path.iterdir())
    parts = [f for f in files if f == path or f.name == "config.json" or f.suffix in _WEIGHTS]
    return value_checksum([file_checksum(file) for file in parts])


def _load_weights(auto_class: Any, name: str, configuration: Any, relabelled: bool) -> Any:
    network, report = auto_class.from_pretrained(
        name,
        config=configuration,
        dtype=torch.float32,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
    )
    absent = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    in_encoder = sorted(
        key
        for key in absent
        if key.startswith(f"{network.base_model_prefix}.") and "pooler" not in key
    )
    if in_encoder:
        raise ValueError(f"its weights do not match its config, starting with {in_encoder[0]}")
    if absent and network.get_output_embeddings() is not None:
        logger.warning("'%s' has no head for masked words, so the loss will start high.", name)
    if relabelled:
        # A head for as many other labels has the right shape, so it was loaded.
        for key, layer in network.named_modules():
            is_head = getattr(layer, "out_features", 0) == configuration.num_labels
            in_base = key.startswith(f"{network.base_model_prefix}.")
            if is_head and not in_base and f"{key}.weight" not in absent:
                layer.reset_parameters()
    return network
