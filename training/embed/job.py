"""`meda embed train`: from an export to a folder of word vectors."""

import json
import logging
import tempfile
import time
from contextlib import suppress
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from typing import Any

from meda_core import __version__, cards
from meda_core.errors import UserError, require
from meda_core.files import LITTER, atomic_folder, write_json, write_text
from meda_core.parallel import available_cores
from training.embed.bin_file import write_bin
from training.embed.numbering import number_text
from training.embed.paths import NOTES, STEM
from training.embed.settings import EmbedSettings
from training.embed.text import TrainingText, find_text
from training.embed.vec_file import write_vec
from training.embed.vectors import Notes, load_vectors

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
BIN, VEC, CARD, RESULTS = f"{STEM}.bin", f"{STEM}.vec", "README.md", "results.json"
FEW_TOKENS = 100_000
MAX_THREADS = 16
"""Threads take turns to prepare their batches, so more than this would mostly wait."""


class OtherVectorsError(UserError):
    """The folder holds vectors from other settings or text."""


def train_vectors(
    export: Path, out: Path, settings: EmbedSettings, *, overwrite: bool = False
) -> dict[str, Any]:
    """Train, unless `out` has these vectors already, and return what `results.json` holds."""
    text = find_text(export)
    _require_own(out)
    checksum = text.checksum()
    if not overwrite and (earlier := _finished(out, settings, checksum)):
        logger.info("%s is up to date.", out)
        return earlier
    with atomic_folder(out) as new:
        started = time.monotonic()
        facts = _train_into(new, text, settings)
        results = {
            "format_version": FORMAT_VERSION,
            "settings": settings.recipe(),
            "preparation": {"normal_form": "NFC", "spacing": True, "lowercase": settings.lowercase},
            "corpus_checksum": text.corpus_checksum,
            "text_checksum": checksum,
            "restricted_sources": text.restricted_sources,
            **facts,
            "bytes": {name: (new / name).stat().st_size for name in (BIN, VEC)},
            "seconds": round(time.monotonic() - started, 1),
            "versions": {"meda": __version__, "numba": version("numba")},
        }
        write_text(new / CARD, _card(results))
        write_json(new / RESULTS, results)
        _require_own(out)  # Something may have been saved there meanwhile.
    return results


def summary(results: dict[str, Any]) -> str:
    return (
        f"Vectors of {results['settings']['dimensions']} dimensions for {results['words']:,} "
        f"words, from {results['tokens']:,} tokens of text."
    )


def _train_into(folder: Path, text: TrainingText, settings: EmbedSettings) -> dict[str, int]:
    threads = settings.threads or min(available_cores(), MAX_THREADS)
    # Beside the output, because the system's temporary folder is often small or held in memory.
    with tempfile.TemporaryFile(dir=folder) as scratch:
        numbered = number_text(text.paragraphs(), scratch, lowercase=settings.lowercase)
        # Numba is slow to import, and not needed where the vectors are up to date.
        from training.embed.trainer import train, vocabulary_of

        vocabulary = vocabulary_of(numbered, settings.min_count)
        model = train(numbered, vocabulary, settings, threads)
    tokens, buckets = int(numbered.counts.sum()), len(model.inputs) - len(vocabulary)
    if tokens < FEW_TOKENS:
        logger.warning("The text has only %s tokens. Good vectors take millions.", f"{tokens:,}")
    counts = {numbered.words[number]: int(numbered.counts[number]) for number in vocabulary}
    write_bin(folder / BIN, settings, counts, tokens, model.inputs, model.outputs)
    Notes(text.restricted_sources, settings.lowercase).write(folder)
    write_vec(folder / VEC, list(counts), load_vectors(folder).lookup)
    return {"tokens": tokens, "words": len(counts), "buckets": buckets, "threads": threads}


def _require_own(out: Path) -> None:
    require(not out.is_file(), f"{out} is a file. Name a new folder.")
    own = {BIN, VEC, CARD, RESULTS, NOTES} if (out / NOTES).exists() else set()
    for path in sorted(out.glob("*")):
        require(
            path.name in own | LITTER,
            f"{path} is not from `meda embed train`. Move it, or name a new folder.",
        )


def _finished(out: Path, settings: EmbedSettings, checksum: str) -> dict[str, Any] | None:
    """The results in `out`, or None if it is empty."""
    if not (out / NOTES).exists():
        return None
    remedy = "Name a new folder, or add --overwrite."
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        results: dict[str, Any] = json.loads((out / RESULTS).read_bytes())
        differing = [
            name for name, v in settings.recipe().items() if results["settings"][name] != v
        ]
        differing += ["text"] * (results["text_checksum"] != checksum)
        if differing:
            raise OtherVectorsError(
                f"{out} holds vectors that differ in: {', '.join(differing)}. {remedy}"
            )
        if all((out / name).stat().st_size == results["bytes"][name] for name in (BIN, VEC)):
            return results
    raise OtherVectorsError(f"{out} has lost part of its vectors or results. {remedy}")


def _card(results: dict[str, Any]) -> str:
    rows = {
        **results["settings"],
        **{name: results[name] for name in ("buckets", "corpus_checksum", "text_checksum")},
        "compute time": f"{timedelta(seconds=round(results['seconds']))}",
        "threads": results["threads"],
        **results["versions"],
    }
    return cards.join(
        "---\nlibrary_name: fasttext\npipeline_tag: feature-extraction\ntags: [medical, meda]\n---",
        "# fastText word vectors",
        summary(results),
        cards.restriction(results["restricted_sources"]),
        f"`{BIN}` opens with `fasttext.load_model` and gensim's `load_facebook_model`, and gives "
        f"a vector for any word. `{VEC}` has the words of the vocabulary as text.",
        "The text was in NFC, with spaces between alphanumeric and other characters, and "
        + ("in lower case." if results["settings"]["lowercase"] else "kept its letter case.")
        + " Prepare the input in the same way.",
        "The files spell out the vocabulary, with any names and numbers in it. "
        "The vectors are not validated for clinical use.",
        "## Training",
        cards.table(("Setting", "Value"), [row for row in rows.items() if row[1] is not None]),
    )
