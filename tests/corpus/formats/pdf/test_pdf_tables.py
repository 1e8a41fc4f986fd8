import pytest

from tests.corpus.formats.pdf.typesetting import (
    HEIGHT,
    cells,
    kinds,
    lines,
    pdf,
    prose,
    rule,
    text,
    texts,
    wrapped,
)

XS = (60, 200, 260)
HEAD = ("Gruppe", "Dosis", "Bemærkning")
ROWS = [HEAD, ("Børn", "5", "100 ml"), ("Voksne", "", "200 ml"), ("Ældre", "10", "150 ml")]


def across(ys, left=55):
    return [draw for y in ys for draw in rule(left, y, 500, y)]


def down(top, bottom):
    return [draw for x in (55, 195, 255, 500) for draw in rule(x, top, x, bottom)]


def expected(rows):
    return [" ".join(" | ".join(row).split()) for row in rows]


@pytest.mark.parametrize(
    "rules",
    [
        [],
        across((189, 205, 253)),
        across(range(189, 254, 16)),
        across(range(189, 254, 16)) + down(189, 253),
        [lambda c: c.grid([55, 195, 255, 500], [HEIGHT - y for y in range(189, 254, 16)])],
    ],
)
@pytest.mark.parametrize("seed", [None, 1])
def test_a_row_is_a_paragraph_with_its_cells_apart(rules, seed):
    page = lines(60, 130, wrapped([prose(1)], 470)) + cells(XS, 200, ROWS) + rules
    assert kinds(pdf(page + text(60, 280, "Slut."), seed=seed)) == [
        ("text", prose(1)),
        *(("table_row", row) for row in expected(ROWS)),
        ("text", "Slut."),
    ]


@pytest.mark.parametrize("rules", [[], across(range(189, 280, 30)) + down(189, 279)])
def test_wrapped_cells_stay_in_their_row(rules):
    rows = [HEAD, ("Nedsat\nnyrefunktion", "5", "Gives kun efter måling af\nkreatinin"), ROWS[1]]
    assert texts(pdf(cells(XS, 200, rows, step=30) + rules)) == expected(rows)


def test_a_cell_that_spans_rows_is_repeated_and_numbers_in_a_cell_stay_apart():
    rows = [HEAD, ("Børn", "5\n10", "Morgen"), ("", "20", "Aften")]
    rules = across((189, 219, 279)) + across([249], left=195) + down(189, 279)
    assert texts(pdf(cells(XS, 200, rows, step=30) + rules))[1:] == [
        "Børn | 5; 10 | Morgen",
        "Børn | 20 | Aften",
    ]


def test_numbers_that_nearly_touch_are_parted_by_the_rule_between_them():
    rows = [("Børn", "5", "100"), ("Voksne", "7", "200")]
    page = cells((60, 248.5, 256), 200, rows) + across((189, 205, 221)) + down(189, 221)
    assert texts(pdf(page)) == expected(rows)


def test_a_single_row_of_numbers_is_parted():
    assert texts(pdf(cells((60, 74, 100), 200, [("5", "100", "2,5")]))) == ["5 | 100 | 2,5"]


def test_labels_stay_with_their_long_descriptions():
    rows = [(label, prose(n, 50)) for n, label in enumerate(["Almindelig", "Sjælden", "Ukendt"])]
    broken = [(label, "\n".join(wrapped([each], 350))) for label, each in rows]
    assert texts(pdf(cells((60, 160), 130, broken, step=72))) == expected(rows)


def test_columns_in_a_frame_with_a_rule_between_them_are_no_table():
    left, right = prose(1, 200), prose(2, 200)
    page = text(60, 110, "Indlægsseddel", 14) + across((90, 118, 700))
    page += rule(55, 90, 55, 700) + rule(275, 118, 275, 700) + rule(500, 90, 500, 700)
    page += lines(60, 130, wrapped([left], 210)) + lines(282, 130, wrapped([right], 210))
    assert texts(pdf(page)) == ["Indlægsseddel", left, right]


def test_the_dots_of_a_table_of_contents_part_cells():
    page = lines(60, 130, ["Indledning " + "." * 90 + " 3", "Type 2 " + ". " * 48 + "12"])
    assert texts(pdf(page)) == ["Indledning | 3", "Type 2 | 12"]
