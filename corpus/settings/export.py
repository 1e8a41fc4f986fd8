"""What goes into an export, and in which form."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

from meda_core.base_models import DANISH_BASE, MEDA_BERT_BASE
from meda_core.errors import require

NO_LICENCE = "none"


class Format(StrEnum):
    JSONL = "jsonl"
    PARQUET = "parquet"
    TXT = "txt"
    SHARDS = "shards"


@dataclass(frozen=True, kw_only=True, slots=True)
class ExportSettings:
    format: Format = Format.JSONL
    tokenizer: str = DANISH_BASE
    """The model whose tokenizer makes the shards."""
    row_length: int = 512
    """Tokens in a row of a shard."""
    validation_share: float = 0.05
    split_by: Literal["document", "paragraph"] = "document"
    """What is held out whole. Paragraphs of one document resemble each other."""
    spacing: bool = False
    """Put spaces between alphanumeric and other characters."""
    keep_duplicates: bool = False
    keep_filtered: bool = False
    """Also export debris, boilerplate and other languages."""
    sources: tuple[str, ...] = ()
    """Only text from these. Empty for all."""
    licences: tuple[str, ...] = ()
    """Only text under these, in any letter case. `NO_LICENCE` stands for text without one."""
    evaluation_sets: tuple[str, ...] = ()
    """Files and folders. Paragraphs that overlap their texts are left out."""

    def __post_init__(self) -> None:
        require(0 <= self.validation_share < 1, "validation_share must be from 0 to below 1.")
        require(8 <= self.row_length <= 8192, "row_length must be between 8 and 8192.")


EXPORT_PRESETS: dict[str, dict[str, Any]] = {
    "meda-bert": {
        "tokenizer": MEDA_BERT_BASE,
        "split_by": "paragraph",
        "spacing": True,
        "keep_duplicates": True,
        "keep_filtered": True,
    }
}
