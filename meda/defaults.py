"""From what a user chose, on the command line or in `meda.toml`, to the values of the settings."""

from collections.abc import Mapping
from typing import Any

from corpus.settings.export import EXPORT_PRESETS, ExportSettings, Format
from meda_core.presets import preset_values
from training.compare.settings import COMPARE_PRESETS, CompareSettings
from training.ner.settings import NER_PRESETS, NerSettings
from training.settings import (
    PRETRAIN_PRESETS,
    ClassifySettings,
    PretrainSettings,
    classify_defaults,
)

PRESETS: dict[type, dict[str, dict[str, Any]]] = {
    ExportSettings: EXPORT_PRESETS,
    PretrainSettings: PRETRAIN_PRESETS,
    NerSettings: NER_PRESETS,
    CompareSettings: COMPARE_PRESETS,
}


def with_defaults(kind: type, chosen: Mapping[str, Any], preset: object = None) -> dict[str, Any]:
    """A choice wins over the preset, and the preset over a default that follows from a choice."""
    implied = {}
    if kind is ClassifySettings:
        implied = classify_defaults(chosen.get("model"))
    elif kind is ExportSettings and chosen.get("tokenizer"):
        implied = {"format": Format.SHARDS}
    return {**implied, **preset_values(PRESETS.get(kind, {}), preset), **chosen}
