"""What could not be read."""

from collections import Counter
from dataclasses import dataclass, field

from meda_core.errors import require

LINES_SHOWN = 10
"""Of one data set. Every file is named."""


@dataclass(slots=True)
class Problems:
    shown: list[str] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)

    def add(self, label: str, message: str) -> None:
        self._counts[label] += 1
        if self._counts[label] <= LINES_SHOWN:
            self.shown.append(message)

    def require_none(self, verb: str) -> None:
        heading = f"{self._counts.total():,} of the files or lines could not be {verb}:"
        rest = [
            f"{label}: and {count - LINES_SHOWN:,} more."
            for label, count in self._counts.items()
            if count > LINES_SHOWN
        ]
        require(not self.shown, "\n  ".join([heading, *self.shown, *rest]))
