import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from tests.corpus.formats.pdf.typesetting import (
    BOLD,
    FONT,
    HEIGHT,
    cells,
    kinds,
    lines,
    pdf,
    prose,
    runs,
    text,
    texts,
    wrapped,
)

TITLE = "Behandling af forhøjet blodtryk hos voksne med diabetes"


def columns(paragraphs, count, y=130, stagger=0):
    width = 480 / count
    strings = wrapped(paragraphs, width - 14)
    height = -(-len(strings) // count)
    return [
        draw
        for n in range(count)
        for draw in lines(60 + width * n, y + stagger * n, strings[height * n :][:height])
    ]


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("stagger", [0, 5])
@pytest.mark.parametrize("seed", [None, 1, 2])
def test_columns_are_read_in_turn_whatever_the_order_of_drawing(count, stagger, seed):
    paragraphs = [prose(n, 30 + 9 * n) for n in range(5)]
    page = text(60, 100, TITLE, 18) + columns(paragraphs, count, stagger=stagger)
    assert texts(pdf(page, seed=seed)) == [TITLE, *paragraphs]


def test_columns_with_paragraphs_of_equal_length_are_no_table():
    left, right = [prose(1, 20)] * 3, [prose(2, 20)] * 3
    page = lines(60, 130, wrapped(left, 220)) + lines(300, 130, wrapped(right, 220))
    assert texts(pdf(page)) == left + right


def test_a_last_column_of_one_line_ends_its_paragraph():
    *left, right, _ = wrapped([prose(1, 60)], 220)
    assert texts(pdf(lines(60, 130, left) + text(300, 130, right))) == [prose(1, 60)]


@pytest.mark.parametrize("xs", [(60, 180, 300, 420), (60, 200, 340, 460)])
def test_a_wide_table_parts_the_columns_above_it_from_those_below(xs):
    rows = [("Stof", "Start", "Maks.", "Doser"), ("Ramipril", "2,5", "10", "1")] * 2
    above, below = [prose(1, 70), prose(2)], [prose(3, 70), prose(4)]
    page = columns(above, 2) + cells(xs, 270, rows) + columns(below, 2, y=360)
    assert texts(pdf(page, seed=1)) == [*above, *map(" | ".join, rows), *below]


def test_a_short_heading_over_both_columns_parts_them_too():
    above, below = [prose(1, 90)], [prose(3, 90)]
    page = columns(above, 2) + text(60, 230, "Dosering", 14) + columns(below, 2, y=254)
    assert texts(pdf(page)) == [*above, "Dosering", *below]


def test_a_paragraph_goes_on_past_a_footnote_a_page_break_and_a_table():
    strings = wrapped([prose(1, 120)], 470)
    first = lines(60, 640, strings[:4]) + text(60, 720, "* Gælder kun voksne.", 8)
    second = text(60, 130, "Tabel 1. Doser") + cells(
        (60, 200), 150, [("Børn", "5"), ("Voksne", "10")]
    )
    assert texts(pdf(first, second + lines(60, 200, strings[4:]))) == [
        prose(1, 120),
        "Gælder kun voksne.",
        "Tabel 1. Doser",
        "Børn | 5",
        "Voksne | 10",
    ]


def test_indents_alone_part_paragraphs_and_stretched_spaces_part_nothing():
    paragraphs, page, y = [prose(n, 25) for n in range(4)], [], 130
    for paragraph in paragraphs:
        strings = wrapped([paragraph], 130)[:-1]
        for number, string in enumerate(strings):
            x, words = 60 if number else 72, string.split()
            widths = [stringWidth(word, FONT, 10) for word in words]
            gap = 3 if string is strings[-1] else (205 - x - sum(widths)) / (len(words) - 1)
            for word, width in zip(words, widths, strict=True):
                page += text(x, y, word)
                x += width + gap
            y += 12
    assert texts(pdf(page)) == paragraphs


def test_double_spacing_keeps_a_paragraph_whole():
    assert texts(pdf(lines(60, 130, wrapped([prose(1), prose(2)], 400), leading=24))) == [
        prose(1),
        prose(2),
    ]


def test_headings_and_list_items_have_their_kind():
    page = text(60, 130, "4.2", font=BOLD) + text(90, 130, "Dosering", font=BOLD)
    page += lines(60, 150, wrapped([prose(1)], 470))
    page += text(60, 200, "•") + lines(75, 200, wrapped([prose(2)], 455))
    page += lines(60, 248, ["• kvalme", "- hovedpine", "1. Ryst flasken", "2. Mål dosis op"])
    page += text(60, 320, "Børn", 14) + lines(60, 340, ["Lactose", "Talcum"])
    assert kinds(pdf(page)) == [
        ("heading", "4.2 Dosering"),
        ("text", prose(1)),
        *(("list_item", item) for item in (prose(2), "kvalme", "hovedpine")),
        *(("list_item", item) for item in ("1. Ryst flasken", "2. Mål dosis op")),
        ("heading", "Børn"),
        ("text", "Lactose"),
        ("text", "Talcum"),
    ]


def test_an_ordinal_at_the_start_of_a_line_opens_no_item():
    strings = ["Lægemidlet er kontraindiceret hos gravide kvinder i både 2. og", "3. trimester."]
    assert kinds(pdf(lines(60, 130, strings))) == [("text", " ".join(strings))]


def test_a_drop_capital_begins_its_word():
    strings = wrapped([prose(3)[1:]], 300)
    page = text(60, 154, "P", 40) + lines(87, 130, strings[:3]) + lines(60, 166, strings[3:])
    assert texts(pdf(page)) == ["P" + prose(3)[1:]]


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
@pytest.mark.parametrize("page_rotation", [0, 90, 180])
def test_turned_text_and_turned_pages_read_the_same(angle, page_rotation):
    def turn(canvas):
        canvas.setPageSize((HEIGHT, HEIGHT))
        canvas.setPageRotation(page_rotation)
        canvas.translate(HEIGHT / 2, HEIGHT / 2)
        canvas.rotate(angle)
        canvas.translate(-HEIGHT / 2, -HEIGHT / 2)

    paragraphs = [prose(1, 70), prose(2)]
    page = [turn, *columns(paragraphs, 2), *runs(60, 400, ["Under 10", ("9", 4), "/l"])]
    assert texts(pdf(page)) == [*paragraphs, "Under 10⁹/l"]


def test_a_slanting_watermark_and_text_off_the_page_are_left_out():
    slanted = [lambda canvas: canvas.rotate(40), *text(300, 700, "UDKAST", 60)]
    assert texts(pdf(text(60, 130, "Tekst.") + text(-300, 130, "Ude") + slanted)) == ["Tekst."]


def test_a_wide_table_of_two_columns_keeps_each_dose_with_its_label():
    rows = [("Børn", "5 mg"), ("Voksne", "20 mg"), ("Ældre", "10 mg")]
    above, below = [prose(1, 70), prose(2)], [prose(3, 70), prose(4)]
    page = columns(above, 2) + cells((60, 300), 270, rows) + columns(below, 2, y=360)
    assert texts(pdf(page)) == [*above, *map(" | ".join, rows), *below]


def test_lists_side_by_side_are_no_table():
    page = lines(60, 130, ["• kvalme", "• feber"]) + lines(320, 130, ["• hoste", "• udslæt"])
    assert texts(pdf(page)) == ["kvalme", "feber", "hoste", "udslæt"]


def test_a_right_column_that_begins_higher_is_still_read_last():
    strings = wrapped([prose(1, 90)], 220)
    page = (
        lines(60, 170, strings[:7]) + lines(300, 100, strings[7:9]) + lines(300, 170, strings[9:])
    )
    assert texts(pdf(page)) == [prose(1, 90)]
