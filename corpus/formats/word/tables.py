"""Word's tables, as HTML tables."""

from collections.abc import Callable
from dataclasses import dataclass

from corpus.formats.package import Element
from corpus.formats.word.elements import children, is_on, number, properties, value


@dataclass(slots=True)
class _Cell:
    tag: str
    markup: str
    columns: int
    rows: int = 1

    def __str__(self) -> str:
        return f"<{self.tag} colspan={self.columns} rowspan={self.rows}>{self.markup}</{self.tag}>"


def table_markup(table: Element, content: Callable[[Element], str]) -> str:
    """Word has a cell for each row of a merged cell, and HTML one that spans them."""
    rows: list[list[_Cell]] = []
    above: dict[int, _Cell] = {}
    for row in children(table, "tr"):
        of_row = properties(row, "trPr")
        if "del" in of_row:
            continue
        tag = "th" if is_on(of_row, "tblHeader") else "td"
        column = number(of_row, "gridBefore")
        cells = [_Cell(tag, "", column)] if column else []
        starts: dict[int, _Cell] = {}
        for element in children(row, "tc"):
            of_cell = properties(element, "tcPr")
            if "cellDel" in of_cell:
                continue
            cell = _Cell(tag, content(element), number(of_cell, "gridSpan", 1))
            if "vMerge" in of_cell and value(of_cell, "vMerge") != "restart" and column in above:
                above[column].rows += 1
                above[column].markup += cell.markup
                starts[column] = above[column]
            else:
                cells.append(cell)
                starts[column] = cell
            column += cell.columns
        rows.append(cells)
        above = starts
    return f"<table>{''.join('<tr>' + ''.join(map(str, cells)) for cells in rows)}</table>"
