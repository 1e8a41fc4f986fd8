"""From labels as people type them to classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from meda_core.errors import UserError
from training.classify.examples import Example
from training.classify.patient_ids import CPR

FEW_EXAMPLES = 3
"""A label with fewer may be a slip, and cannot be in every split."""


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """Letter case, a final full stop and a spreadsheet's `1,0` for `1` make no new class.

    Every other sign does: `A+` is not `A-`, and `1.10` is not `1.1`.
    """
    key = unicodedata.normalize("NFKC", label).casefold()
    key = key.rstrip(".") or key
    if number := re.fullmatch(r"(-?\d+)[.,](\d\d?)", key):
        return number[1] if int(number[2]) == 0 else f"{number[1]}.{number[2]}"
    return key


def name_classes(examples: Sequence[Example]) -> dict[str, str]:
    """Each class's key, in order, and its commonest spelling."""
    names: dict[str, str] = {}
    for label, _ in Counter(example.label for example in examples).most_common():
        names.setdefault(label_key(label), label)
    return dict(sorted(names.items()))


def refuse_private_labels(examples: Sequence[Example]) -> None:
    """Class names are written to the model's card, where no sentence or id may end up."""
    counts = Counter(label_key(example.label) for example in examples)
    mostly_unique = len(counts) > max(10, len(examples) // 2)
    usual_words = [len(key.split()) for key, count in counts.items() if count >= FEW_EXAMPLES]
    most_words = 2 * max(usual_words, default=len(examples)) + 2
    with_cpr = set(filter(CPR.search, counts))
    for example in examples:
        key, words = label_key(example.label), len(example.label.split())
        long = words > most_words or (words > 2 and len(example.label) > len(example.text))
        if mostly_unique or (long and counts[key] < FEW_EXAMPLES):
            raise UserError(
                f"{example.origin}: the label looks like a text. Are the columns swapped? "
                "If not, correct it, or add examples of it."
            )
        if key in with_cpr:
            raise UserError(f"{example.origin}: the label looks like a CPR number. Correct it.")
