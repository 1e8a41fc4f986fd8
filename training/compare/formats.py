"""The report of a comparison as Markdown, LaTeX and HTML. Users' names stay text in each."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2

from meda_core import cards
from meda_core.files import write_text
from training.compare.sections import difference_tables, headline_tables, sections
from training.compare.table import Table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # After the end of a row, these would be read as its options.
    | {"[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "−": "$-$", "–": "--", "≥": r"$\geq$", "≤": r"$\leq$", "\n": " "}
)


def write_reports(folder: Path, results: Mapping[str, Any]) -> None:
    report = sections(results)
    parts = ["# Comparison of models"]
    for section in report:
        parts += [f"## {cards.escape(section.title)}", *map(cards.escape, section.sentences)]
        for table in section.tables:
            parts += [f"### {cards.escape(table.title)}", _markdown(table), table.note]
    write_text(folder / "report.md", cards.join(*parts))

    tables = [*headline_tables(results), *difference_tables(results)]
    write_text(
        folder / "table.tex", cards.join(r"% Needs \usepackage{booktabs}.", *map(_latex, tables))
    )

    page = jinja2.Template(
        Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True
    )
    write_text(folder / "report.html", page.render(sections=report))


def summary(results: Mapping[str, Any]) -> str:
    """The main table, and the differences."""
    tables = [next(headline_tables(results)), *difference_tables(results)]
    return "\n\n".join(f"{cards.escape(table.title)}\n\n{_markdown(table)}" for table in tables)


def _markdown(table: Table) -> str:
    header, *rows = _cells(table, cards.escape, "**{}**")
    rule = ["---" if column < table.name_columns else "--:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))


def _latex(table: Table) -> str:
    cells = _cells(table, lambda text: text.translate(_LATEX), r"\textbf{{{}}}")
    header, *rows = (" & ".join(line) + r" \\" for line in cells)
    columns = ("l" * table.name_columns).ljust(len(table.header), "r")
    return "\n".join(
        [
            *(r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{{columns}}}"),
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"),
            *(rf"\caption{{{table.title.translate(_LATEX)}}}", r"\end{table}"),
        ]
    )


def _cells(table: Table, escape: Callable[[str], str], strong: str) -> list[list[str]]:
    """The header, and then the rows."""
    return [
        [
            (strong if (row, column) in table.strong else "{}").format(escape(text))
            for column, text in enumerate(line)
        ]
        for row, line in enumerate([table.header, *table.rows], -1)
    ]
