"""`meda ner score`, from files of mentions to their scores."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from meda_core.errors import UserError, require
from meda_core.files import write_text
from training.ner.data import read_documents, read_mentions, read_texts
from training.ner.formats.entries import Claim
from training.ner.formats.offsets import Tally, checked, unchecked
from training.ner.mentions import Mention
from training.ner.scores import Mentions, align, summarise


def score_files(
    gold_path: Path,
    predictions_path: Path,
    *,
    texts_path: Path | None = None,
    page: Path | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """The scores, as `score` gives them. With `page`, they are also written there as HTML."""
    if page:
        require(page.suffix.lower() in (".html", ".htm"), f"End the name {page} with .html.")
        require(not page.is_dir(), f"{page} is a folder. Name a file.")
        require(overwrite or not page.exists(), f"{page} exists. Add --overwrite to replace it.")
    gold, predicted = read_mentions(gold_path), read_mentions(predictions_path)
    require(any(gold.values()), f"{gold_path} has no mentions. Name the gold standard first.")
    texts = _texts(gold_path, texts_path)
    if page:
        for name, mentions in gold.items():
            text = _text_of(name, texts)
            require(
                text is not None,
                f"The page needs the text of {name!r}. Name the folder of texts with --texts.",
            )
            checked(text or "", _claims(f"{gold_path}, document {name!r}", mentions), Tally())
    alignment = align(_recounted(gold, texts), _recounted(predicted, texts))
    scores = summarise(alignment)
    require(
        scores["predicted"] or not any(predicted.values()),
        f"No prediction in {predictions_path} can be scored. {' '.join(alignment.notes)} "
        "Check that both are for the same documents and labels.",
    )
    if page:
        from training.ner.score_page import render_page

        shown = {name: _text_of(name, texts) or "" for name in gold}
        title = f"{predictions_path.resolve().name} against {gold_path.resolve().name}"
        page.parent.mkdir(parents=True, exist_ok=True)
        write_text(page, render_page(alignment, shown, title))
    return scores


def _texts(gold_path: Path, texts_path: Path | None) -> dict[str, str]:
    if texts_path:
        return {each.name: each.text for each in read_texts(texts_path)}
    # Offsets alone can be scored.
    with suppress(UserError):
        return {each.name: each.text for each in read_documents(gold_path)}
    return {}


def _text_of(name: str, texts: Mapping[str, str]) -> str | None:
    return texts.get(name, texts.get(name.removesuffix(".txt")))


def _recounted(mentions: Mentions, texts: Mapping[str, str]) -> Mentions:
    """Gold and predictions may differ in whether they count a byte order mark or CRs."""
    return {
        name: unchecked(_text_of(name, texts), _claims(name, each))
        for name, each in mentions.items()
    }


def _claims(origin: str, mentions: Sequence[Mention]) -> list[Claim]:
    return [Claim(origin, ((each.off0, each.off1),), each.label, each.span) for each in mentions]
