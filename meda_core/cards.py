"""The Markdown that data cards and model cards share."""

import re
from collections.abc import Iterable, Sequence


def escape(value: object) -> str:
    """Users' text as text: on one line, and never markup."""
    return re.sub(r"[\\`*|<>\[\]&]", r"\\\g<0>", " ".join(str(value).split()))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(escape, line))} |" for line in lines)


def restriction(sources: Sequence[str]) -> str:
    """The notice for whatever was made from `sources` without a stated licence, if any."""
    if not sources:
        return ""
    return (
        f"**Restricted.** No licence is stated for the text from {escape(', '.join(sources))}. "
        "Do not share it, or a model trained on it, without the owners' permission."
    )


def join(*sections: str) -> str:
    return "\n\n".join(filter(None, sections)) + "\n"
