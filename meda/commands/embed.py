"""`meda embed`."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from meda.commands.options import Overwrite, given
from meda_core.errors import require
from training.embed.settings import CANDIDATES, Architecture, EmbedSettings, Kind

logger = logging.getLogger(__name__)
app = Typer(name="embed", help="Train and judge word vectors.", no_args_is_help=True)

VectorsPath = Annotated[
    Path,
    Argument(metavar="VECTORS", help="A folder from `meda embed train`, or a .bin or .vec file."),
]
Candidates = Annotated[int, Option(min=1, help="Search this many of the most frequent words.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def _setting(name: str, meaning: str) -> Any:
    return Option(
        help=f"{meaning} Default: {getattr(EmbedSettings(), name)}.", case_sensitive=False
    )


@app.command()
def train(
    export: Annotated[Path, Argument(help="A text export, or a file with a paragraph a line.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the vectors.")],
    dimensions: Annotated[int | None, _setting("dimensions", "Numbers in a vector.")] = None,
    epochs: Annotated[int | None, _setting("epochs", "Passes over the text.")] = None,
    window: Annotated[int | None, _setting("window", "Words of context on each side.")] = None,
    negatives: Annotated[int | None, _setting("negatives", "Wrong words to a right one.")] = None,
    architecture: Annotated[Architecture | None, _setting("architecture", "The model.")] = None,
    min_ngram: Annotated[int | None, _setting("min_ngram", "Shortest piece of a word.")] = None,
    max_ngram: Annotated[int | None, _setting("max_ngram", "Longest piece. 0: none.")] = None,
    min_count: Annotated[int | None, _setting("min_count", "Leave out rarer words.")] = None,
    learning_rate: Annotated[float | None, _setting("learning_rate", "At the start.")] = None,
    subsample: Annotated[
        float | None, _setting("subsample", "Thin out words above this share of the text.")
    ] = None,
    buckets: Annotated[
        int | None, Option(help="Rows for the pieces. Default: suited to the vocabulary.")
    ] = None,
    lowercase: Annotated[bool | None, Option("--lowercase", help="Ignore letter case.")] = None,
    seed: Annotated[int | None, _setting("seed", "Decides weights, order and samples.")] = None,
    threads: Annotated[int | None, Option(help="Default: one for each core, up to 16.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train fastText vectors. Example: meda embed train text --out vectors"""
    settings = EmbedSettings(**given(EmbedSettings, locals()))
    from training.embed import job

    print(job.summary(job.train_vectors(export, out, settings, overwrite=overwrite)))
    logger.info("The vectors, their card and their results are in %s.", out)


@app.command()
def neighbours(
    path: VectorsPath,
    words: Annotated[list[str], Argument(metavar="WORD...", help="Quote a term of several.")],
    count: Annotated[int, Option(min=1, help="Neighbours of each word.")] = 10,
    candidates: Candidates = CANDIDATES,
    as_json: AsJson = False,
) -> None:
    """Show the nearest words. Example: meda embed neighbours vectors blødning"""
    from training.embed.space import Space
    from training.embed.vectors import load_vectors

    space = Space(load_vectors(path), candidates)
    found = {word: space.neighbours(word, count) for word in words}
    if as_json:
        entries = [
            {
                "word": word,
                "known": space.knows(word),
                "neighbours": [{"word": other, "cosine": cosine} for other, cosine in nearest],
            }
            for word, nearest in found.items()
        ]
        print(json.dumps(entries, indent=2, ensure_ascii=False))
    else:
        for word, nearest in found.items():
            print(word + " (not in the vocabulary)" * (not space.knows(word)))
            print("".join(f"  {cosine:6.3f}  {other}\n" for other, cosine in nearest), end="")
    require(
        any(found.values()),
        "No such word is in the vocabulary, or can be built from its pieces. Check the spelling.",
    )


@app.command()
def evaluate(
    path: VectorsPath,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Test files, or folders.")],
    kind: Annotated[
        Kind | None, Option(case_sensitive=False, help="Default: told from the content.")
    ] = None,
    columns: Annotated[
        list[str] | None, Option("--column", help="A column to use, by name or number. Repeat it.")
    ] = None,
    candidates: Candidates = CANDIDATES,
    as_json: AsJson = False,
) -> None:
    """Score on similarity, analogies and more. Example: meda embed evaluate vectors pairs.tsv"""
    from training.embed import scores
    from training.embed.question_files import read_questions
    from training.embed.space import Space
    from training.embed.vectors import load_vectors

    sets = [each for file in files for each in read_questions(file, kind, columns or ())]
    space = Space(load_vectors(path), candidates)
    results = [scores.evaluate(space, questions) for questions in sets]
    print(json.dumps(results, indent=2, ensure_ascii=False) if as_json else scores.as_text(results))
    logger.info(
        "Known items have all their words in the vocabulary. Other words %s, and an analogy "
        "whose answer is one counts as wrong.",
        "are built from their n-grams" if space.vectors.has_subwords else "have a cosine of 0",
    )
    if any(result["kind"] == Kind.OUTLIER for result in results) and not kind:
        logger.info("Four words under a header are scored in both ways. Choose one with --kind.")
