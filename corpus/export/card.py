"""The data card: an export's `README.md`."""

from collections.abc import Mapping, Sequence

from corpus.settings.export import ExportSettings, Format
from corpus.statistics import TABLE_HEADER, SourceStatistics, table_rows
from meda_core import cards


def data_card(
    settings: ExportSettings,
    statistics: Sequence[SourceStatistics],
    counts: Mapping[str, Mapping[str, int]],
) -> str:
    if settings.format is Format.SHARDS:
        layout = (
            f"NumPy files with rows of {settings.row_length} token ids, "
            f"from the tokenizer of {cards.escape(settings.tokenizer)}."
        )
    else:
        layout = "JSON lines: a record a document, and a line of its `text` a paragraph."
    spacing = " Spaces were put between alphanumeric and other characters." * settings.spacing
    names = list(next(iter(counts.values())))
    dropped = [(s.source, why, f"{n:,}") for s in statistics for why, n in s.dropped.items()]
    return cards.join(
        "# Medical text corpus",
        f"Exported by meda. {layout}{spacing}",
        cards.restriction([s.source for s in statistics if "" in s.licences]),
        "## Sources",
        cards.table(TABLE_HEADER, table_rows(statistics)),
        "A token is a word or a punctuation mark. Dropped paragraphs are not in the other counts.",
        "## Licences",
        cards.table(
            ("Source", "Licence"),
            [(s.source, licence or "none stated") for s in statistics for licence in s.licences],
        ),
        "## Splits",
        f"About {settings.validation_share:.0%} of the {settings.split_by}s are held out.",
        cards.table(
            ("split", *names),
            [(split, *(f"{sizes[name]:,}" for name in names)) for split, sizes in counts.items()],
        ),
        "## Dropped paragraphs",
        cards.table(("Source", "Reason", "Paragraphs"), dropped) if dropped else "None.",
    )
