"""The exports, training runs, vectors and comparisons in some folders, and their cards.

Others may be able to write to those folders, so no link is followed and no file is served as it is.
"""

import base64
import hashlib
import json
import os
import re
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from meda_core.manifest import MANIFEST

MAX_DEPTH = 4
MAX_FOLDERS = 20_000
MAX_BYTES = 2**21
PLOT = "loss.png"
_KINDS = {
    # The file that marks the folder: a key that it has, the folder's kind, and its card.
    MANIFEST: ("corpus_checksum", "Export", "README.md"),
    "comparison.json": ("format_version", "Comparison", "report.md"),
    "run.json": ("format_version", "Training run", "README.md"),
    "vectors.json": ("restricted_sources", "Word vectors", "README.md"),
}
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Output:
    folder: Path
    name: str
    kind: str
    card: str
    is_finished: bool
    changed_at: datetime
    gist: str

    @property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]


def find_outputs(roots: Sequence[Path]) -> list[Output]:
    """Newest first."""
    return sorted(_walk(roots), key=lambda output: (-output.changed_at.timestamp(), output.name))


def render_card(output: Output) -> Markup | None:
    """Raw HTML and links stay text, and the only image is the run's own plot."""
    if not (card := _read(output.folder / output.card)):
        return None
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.disable(["link", "autolink", "reference"])
    tokens = markdown.parse(_FRONT_MATTER.sub("", card.decode(errors="replace")))
    plot = base64.b64encode(_read(output.folder / PLOT)).decode()
    for token in tokens:
        if token.attrs.pop("style", None) == "text-align:right":  # The policy allows no styles.
            token.attrs["class"] = "number"
        for image in (child for child in token.children or () if child.type == "image"):
            if plot and image.attrs["src"] == PLOT:
                image.attrs["src"], plot = f"data:image/png;base64,{plot}", ""
            else:
                image.type = "text"
    return Markup(markdown.renderer.render(tokens, markdown.options, {}))


def _walk(roots: Sequence[Path]) -> Iterator[Output]:
    """Shallow folders first, and never into an output: a comparison holds hundreds of runs."""
    waiting = deque((root, Path(root.name), 0) for root in roots)
    for _ in range(MAX_FOLDERS):
        if not waiting:
            return
        folder, name, depth = waiting.popleft()
        with suppress(OSError):
            if output := _output(folder, str(name)):
                yield output
            elif depth < MAX_DEPTH:
                with os.scandir(folder) as entries:
                    waiting += [
                        (folder / entry.name, name / entry.name, depth + 1)
                        for entry in entries
                        if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".")
                    ]


def _output(folder: Path, name: str) -> Output | None:
    for marker, (key, kind, card) in _KINDS.items():
        if key in (fields := _json(folder / marker)):
            changed = datetime.fromtimestamp(folder.stat().st_mtime, UTC)
            gist = _gist(fields | _json(folder / "results.json"))
            return Output(folder, name, kind, card, (folder / card).exists(), changed, gist)
    return None


def _gist(fields: dict[str, Any]) -> str:
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        match fields:
            case {"counts": splits, "settings": {"format": layout}}:
                return f"{layout}, {sum(each['tokens'] for each in splits.values()):,} tokens"
            case {"data_sets": data_sets}:
                return ", ".join(each["name"] for each in data_sets)
            case {"test": {"accuracy": score}}:
                return f"test accuracy {score:.3f}"
            case {"test": {"f1": score}}:
                return f"test F1 {score:.3f}"
            case {"validation": {"loss": score}}:
                return f"validation loss {score:.3f}"
            case {"words": words}:
                return f"{words:,} words"
    return ""


def _json(path: Path) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(_read(path)), dict):
            return fields
    return {}


def _read(path: Path) -> bytes:
    """Empty unless it is a plain file of a card's size, with no link anywhere in its path."""
    with suppress(OSError):
        facts = path.lstat()
        if stat.S_ISREG(facts.st_mode) and facts.st_size <= MAX_BYTES and path.resolve() == path:
            with path.open("rb") as file:
                if os.path.samestat(facts, os.fstat(file.fileno())):  # It was not swapped.
                    return file.read(MAX_BYTES)
    return b""
