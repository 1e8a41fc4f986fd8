"""A model's own tokenizer, loaded the same way for export and for training."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer, PreTrainedTokenizerBase

from meda_core.errors import UserError, first_line, require
from meda_core.files import value_checksum
from meda_core.hub import hub_if_needed

_PROBE = "Sål, sal og SÅR: 0,5 µg/kg  (10⁹/l) ved øjenlægen. Él está aquí; it's 中文."
"""Tokenizers with one vocabulary can still differ in letter case, accents and spacing."""

# Normalisers that treat a word alike wherever it stands.
_KEEP_SPACES = ("NFC", "NFD", "Lowercase")
_MAY_ADD_SPACES = ("BertNormalizer", "NFKC", "NFKD", "Nmt", "Precompiled", "StripAccents")


@contextmanager
def loading(what: str, name: str) -> Iterator[None]:
    """Turns a failure to find or read a model's files into a message."""
    try:
        with hub_if_needed(what, name):
            yield
    except UserError:
        raise
    except Exception as error:  # Each file format fails with errors of its own.
        raise UserError(
            f"Cannot load the {what} of '{name}'. Give a model's folder, or a name on the "
            f"Hugging Face hub that this machine can reach. Cause: {first_line(error)}"
        ) from error


class TextEncoder:
    """Turns text into ids without special tokens. A `[SEP]` in the text stays text."""

    def __init__(self, name: str) -> None:
        with loading("tokenizer", name):
            self.tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(name)
        tokenizer = self.tokenizer
        self.special_ids = frozenset(tokenizer.all_special_ids)
        # For a folder without tokenizer files, transformers makes one that knows no words.
        require(
            len(tokenizer) > len(self.special_ids),
            f"'{name}' has no tokenizer files. Name a complete model.",
        )
        needed = [getattr(tokenizer, f"{role}_token_id") for role in ("cls", "sep", "pad", "mask")]
        require(
            None not in needed and tokenizer.is_fast,
            f"'{name}' is not a BERT-style model: its tokenizer lacks a start, separator, "
            "padding or mask token. Choose a masked language model.",
        )
        self.cls_id, self.sep_id, self.pad_id, self.mask_id = map(int, needed)
        self._backend = tokenizer.backend_tokenizer
        self._spellings = {
            marker: [
                found
                for character in self._backend.id_to_token(marker) or ""
                if (found := self._backend.token_to_id(character)) is not None
            ]
            for marker in self.special_ids - {tokenizer.unk_token_id}
        }

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        encodings = self._plain().encode_batch_fast(list(texts), add_special_tokens=False)
        return [self._without_markers(encoding.ids) for encoding in encodings]

    def encode_with_offsets(
        self, texts: Sequence[str]
    ) -> Iterator[tuple[list[int], list[tuple[int, int]]]]:
        """The ids of each text, and for each id the characters that it stands for."""
        for encoding in self._plain().encode_batch(list(texts), add_special_tokens=False):
            ids, offsets = encoding.ids, encoding.offsets
            if not self.special_ids.isdisjoint(ids):
                pairs = zip(ids, offsets, strict=True)
                offsets = [place for token, place in pairs for _ in self._without_markers([token])]
            yield self._without_markers(ids), offsets

    def fingerprint(self) -> str:
        """Equal for tokenizers that give the same ids, whichever library version saved them."""
        return value_checksum([self._backend.get_vocab(), self.encode([_PROBE])])

    def splits_at_spaces(self) -> bool:
        """Whether normalised text gives the ids of its words, each with the space before it."""
        steps = _steps(self._backend.normalizer)
        first = next(iter(_steps(self._backend.pre_tokenizer)), {"type": None})
        added = self._backend.get_added_tokens_decoder().values()
        ordinary = [token for token in added if not token.special]
        # A run of spaces is a token of its own to some, but normalised text has none.
        has_runs = any(step["type"] not in _KEEP_SPACES for step in steps)
        return bool(
            all(step["type"] in (*_KEEP_SPACES, *_MAY_ADD_SPACES) for step in steps)
            and (
                first["type"] in ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")
                or (first["type"] == "Metaspace" and first["split"])
                or (first["type"] == "ByteLevel" and first["use_regex"] and not has_runs)
            )
            and not any(token.rstrip or (token.lstrip and has_runs) for token in ordinary)
            and not any(" " in t.content and (has_runs or "  " not in t.content) for t in ordinary)
        )

    def confuses(self, first: str, second: str) -> bool:
        return self.encode([first]) == self.encode([second])

    def save(self, folder: Path) -> None:
        try:
            self.tokenizer.save_pretrained(folder)
        except Exception as error:  # The library's error for a full disk has no narrower type.
            raise UserError(f"Cannot save the tokenizer: {first_line(error)}") from error

    def _plain(self) -> Any:
        # Each call of `self.tokenizer` sets these too. A copy of our own takes a second to load.
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True
        return self._backend

    def _without_markers(self, ids: list[int]) -> list[int]:
        """SentencePiece finds `<s>` in its vocabulary even as plain text, so that is spelt out."""
        if self.special_ids.isdisjoint(ids):
            return ids
        return [piece for token in ids for piece in self._spellings.get(token, [token])]


def _steps(component: Any) -> list[dict[str, Any]]:
    """The definition of a normaliser or pre-tokenizer, as a list of its steps."""
    if component is None:
        return []
    definition = json.loads(component.__getstate__())
    steps: list[dict[str, Any]] = definition.get(
        "normalizers", definition.get("pretokenizers", [definition])
    )
    return steps
