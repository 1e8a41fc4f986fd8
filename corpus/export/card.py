"""The data card: an export's `README.md`."""

from collections.abc import Mapping, Sequence

from corpus.export.tally import NOT_CLEANED, OVERLAP
from corpus.settings.export import ExportSettings, Format
from corpus.statistics import TABLE_HEADER, SourceStatistics, table_rows
from db.tables import Verdict
from meda_core import cards

Counts = Mapping[str, Mapping[str, int]]

_RECORDS = "a record a document, and a line of its `text` a paragraph."
_LAYOUTS = {
    Format.JSONL: f"JSON lines: {_RECORDS}",
    Format.PARQUET: f"Parquet: {_RECORDS}",
    Format.TXT: "Plain text: a line a paragraph, and an empty line between documents.",
}
REASONS = {
    Verdict.DUPLICATE: "the same text is kept elsewhere",
    Verdict.NEAR_DUPLICATE: "nearly the same text, with the same doses, is kept elsewhere",
    Verdict.WRONG_LANGUAGE: "not in a language of the corpus",
    Verdict.DEBRIS: "not readable text",
    Verdict.BOILERPLATE: "repeats across a site",
    Verdict.RETIRED: "gone from its source",
    Verdict.EXCLUDED: "in a document that a reviewer excluded",
    OVERLAP: "overlaps an evaluation set",
    NOT_CLEANED: "arrived after the last cleaning",
}
_PERSONAL_DATA = (
    "CPR numbers, e-mail addresses and phone numbers were masked where they were recognised. "
    "This is not anonymisation: names, addresses and accounts of illness remain."
)


def data_card(
    settings: ExportSettings,
    statistics: Sequence[SourceStatistics],
    counts: Counts,
    dropped: Counts,
) -> str:
    """`counts` are by split, and `dropped` by source."""
    layout = _LAYOUTS.get(settings.format) or (
        f"NumPy files with rows of {settings.row_length} token ids, "
        f"from the tokenizer of {cards.escape(settings.tokenizer)}."
    )
    spacing = " Spaces were put between alphanumeric and other characters." * settings.spacing
    kept = " Duplicates were kept." * settings.keep_duplicates
    kept += " Debris, boilerplate and other languages were kept." * settings.keep_filtered
    chosen = " Only the sources and licences below were chosen."
    chosen *= bool(settings.sources or settings.licences)
    names = list(next(iter(counts.values())))
    return cards.join(
        "# Medical text corpus",
        f"Exported by meda. {layout}{spacing}{kept}{chosen}",
        cards.restriction([s.source for s in statistics if "" in s.licences]),
        "## Sources",
        cards.table(TABLE_HEADER, table_rows(statistics)),
        "A token is a word or a punctuation mark. Dropped paragraphs are not in the other counts.",
        "## Licences",
        cards.table(
            ("Source", "Licence"),
            [(s.source, licence or "none stated") for s in statistics for licence in s.licences],
        ),
        "## Personal data",
        _PERSONAL_DATA,
        "## Splits",
        f"About {settings.validation_share * 100:g}% of the {settings.split_by}s are held out.",
        cards.table(
            ("split", *names),
            [(split, *(f"{sizes[name]:,}" for name in names)) for split, sizes in counts.items()],
        ),
        "## Dropped paragraphs",
        _dropped_table(dropped),
        overlap_note(dropped) if settings.evaluation_sets else "No evaluation set was excluded.",
    )


def overlap_note(dropped: Counts) -> str:
    count = sum(reasons.get(OVERLAP, 0) for reasons in dropped.values())
    return f"Paragraphs left out because they overlap the evaluation sets: {count:,}."


def _dropped_table(dropped: Counts) -> str:
    rows = [
        (source, reason, f"{count:,}", REASONS.get(reason, ""))
        for source, reasons in dropped.items()
        for reason, count in reasons.items()
    ]
    return cards.table(("Source", "Reason", "Paragraphs", "Meaning"), rows) if rows else "None."
