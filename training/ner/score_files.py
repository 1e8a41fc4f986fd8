"""`meda ner score`, from files of mentions to their scores."""

from pathlib import Path
from typing import Any

from meda_core.errors import require
from meda_core.files import write_text
from training.ner.data import read_pair
from training.ner.scores import align, summarise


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
    gold, predicted, texts = read_pair(gold_path, predictions_path, texts_path)
    require(any(gold.values()), f"{gold_path} has no mentions. Name the gold standard first.")
    alignment = align(gold, predicted)
    scores = summarise(alignment)
    require(
        scores["predicted"] or not any(predicted.values()),
        f"No prediction in {predictions_path} can be scored. {' '.join(alignment.notes)} "
        "Check that both are for the same documents and labels.",
    )
    if page:
        from training.ner.score_page import render_page

        require(
            texts.keys() >= gold.keys(),
            f"The page needs the texts of {gold_path}. Name their folder with --texts.",
        )
        title = f"{predictions_path.resolve().name} against {gold_path.resolve().name}"
        page.parent.mkdir(parents=True, exist_ok=True)
        write_text(page, render_page(alignment, texts, title))
    return scores
