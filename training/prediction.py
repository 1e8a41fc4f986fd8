"""What the predictors of classifiers and taggers share."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from meda_core.errors import UserError


def architecture_of(folder: Path) -> str:
    try:
        return str(json.loads((folder / "config.json").read_bytes())["architectures"][0])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UserError(
            f"{folder} holds no finished model. Name the --out of `meda classify train` "
            "or `meda ner train`."
        ) from error


def is_tagger(folder: Path) -> bool:
    return architecture_of(folder).endswith("ForTokenClassification")


def checked_texts(texts: Iterable[object]) -> Iterator[str]:
    if isinstance(texts, str | bytes):
        raise TypeError("predict takes a list of texts. Put a single one in brackets.")
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"texts[{number}] is a {type(text).__name__}, and not a text.")
        yield text
