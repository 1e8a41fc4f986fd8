"""Named sets of settings, such as a paper's recipe."""

from collections.abc import Mapping
from typing import Any

from meda_core.errors import require


def preset_values(presets: Mapping[str, dict[str, Any]], name: object) -> dict[str, Any]:
    """The settings that the preset changes. No name changes none."""
    if name is None:
        return {}
    key = str(name).lower()
    require(key in presets, f"There is no preset '{name}'. Choose from: {', '.join(presets)}.")
    return presets[key]
