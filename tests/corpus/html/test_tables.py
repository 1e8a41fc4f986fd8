import pytest

from corpus.document import Kind, Paragraph
from corpus.html.blocks import paragraphs_of
from corpus.html.parsing import parse


def read(rows):
    return paragraphs_of(parse(f"<table>{rows}</table>").body)


def texts(rows):
    return [paragraph.text for paragraph in read(rows)]


def test_a_row_is_one_paragraph():
    assert read("<caption>Dosis</caption><tr><th>Alder<th>mg<tr><td>Børn&nbsp;<td>5") == (
        Paragraph("Dosis"),
        Paragraph("Alder | mg", Kind.TABLE_ROW),
        Paragraph("Børn | 5", Kind.TABLE_ROW),
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><td rowspan=2>a<td>b<tr><td>c<tr><td>d<td>e", ["a | b", "a | c", "d | e"]),
        ("<tr><td>a<td rowspan=2>b<tr><td>c", ["a | b", "c | b"]),
        ("<tr><td colspan=2>a<td>b<tr><td>c<td>d<td>e", ["a | | b", "c | d | e"]),
        ("<tr><td rowspan=2 colspan=2>a<td>b<tr><td>c", ["a | b", "a | c"]),
        ("<tr><td><td>a<tr><td>b<td>c<tr><td><td>", ["| a", "b | c"]),
        ('<tr><td rowspan="" colspan="">a<td colspan=-1>b<tr><td>c<td>d', ["a | b", "c | d"]),
        ("<tr><td rowspan=0>a<td>b<tr><td>c<tbody><tr><td>d<td>e", ["a | b", "a | c", "d | e"]),
        (f"<tr><td rowspan={'9' * 5000} colspan=99999999>a<td>b<tr><td>c", ["a | b", "a | c"]),
        ("<tr><td colspan=999>a<tr><td>b<td>c", ["a", "b | c"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_cells_stay_in_their_columns(rows, expected):
    assert texts(rows) == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<ul><li>Kvalme<li>Feber</ul>", "Kvalme; Feber"),
        ("<p>Tag en.</p><p>Vent</p>", "Tag en. Vent"),
        ("Meget<br>almindelig", "Meget almindelig"),
        ("5<br>100", "5; 100"),
        ("<table><tr><td>Børn<td>5 mg<tr><td>Voksne<td>10 mg</table>", "Børn, 5 mg; Voksne, 10 mg"),
    ],
)
def test_blocks_in_a_cell_stay_in_its_row(cell, expected):
    assert texts(f"<tr><td>a<td>{cell}</td><td>b") == [f"a | {expected} | b"]


def test_a_long_spanning_cell_is_written_once():
    note = "x" * 300
    assert texts(f"<tr><td rowspan=2>{note}<td>a<tr><td>b") == [f"{note} | a", "| b"]


def test_spans_cannot_multiply_the_text():
    rows = "<tr>" + f"<td rowspan=0>{'x' * 200}" * 500 + "<tr><td>y" * 2_000
    assert sum(map(len, texts(rows))) < 20 * len(rows)


def test_a_table_that_lays_out_a_page_is_not_rows():
    rows = "<tr><td>Menu<td><h1>Feber</h1><p>Tekst</p><table><tr><td>a<td>b</table>"
    assert read(rows) == (
        Paragraph("Menu"),
        Paragraph("Feber", Kind.HEADING),
        Paragraph("Tekst"),
        Paragraph("a | b", Kind.TABLE_ROW),
    )


def test_a_single_column_is_not_rows():
    assert read("<tr><td><td>a<br>b<tr><td><td>c") == tuple(map(Paragraph, "abc"))


def test_a_row_read_without_its_table_keeps_its_cells_apart():
    row = parse("<table><tr><td>5<td>10</table>").css_first("tr")
    assert paragraphs_of(row) == (Paragraph("5"), Paragraph("10"))


def test_a_table_of_roles_is_rows():
    row = '<div role="row"><span role="cell">{}</span><span role="cell">{}</span></div>'
    tree = parse(f'<div role="table">{row.format(5, 10)}{row.format("", 20)}</div>')
    assert [paragraph.text for paragraph in paragraphs_of(tree.body)] == ["5 | 10", "| 20"]


def test_an_empty_cell_of_an_inner_table_keeps_its_place():
    inner = "<table><tr><td>a<td>b<td>c<tr><td>d<td><td>f</table>"
    assert texts(f"<tr><td>x<td>{inner}") == ["x | a, b, c; d, , f"]
