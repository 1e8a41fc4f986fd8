import pytest

from tests.corpus.formats.pdf.typesetting import (
    BOLD,
    FONT,
    lines,
    pdf,
    prose,
    text,
    texts,
    wrapped,
)


def body(number):
    return lines(60, 100, wrapped([prose(number)], 470))


@pytest.mark.parametrize("count", [2, 3, 7])
@pytest.mark.parametrize(
    "furniture",
    [
        lambda n: text(290, 800, str(n + 211)),
        lambda n: text(290, 800, f"- {n + 1} -"),
        lambda n: text(290, 800, ["ii", "iii", "iv", "v", "vi", "vii", "viii"][n]),
        lambda n: text(60, 40, "Klinisk farmakologi") + text(480, 800, f"Side {n + 1} af 9"),
        lambda n: lines(60, 36, ["Region Nord", "Gyldig fra 1.2.2024"]),
        lambda n: text(60, 800, f"© Forlaget 2024. Kopiering forbudt. {n + 5}", 8),
        lambda n: text((60, 520)[n % 2], 40, str(n + 8)) + text(250, 40, f"Afsnit {'ABCDEFG'[n]}"),
        lambda n: text(60, 40, f"{n + 8} Hjertet" if n % 2 else f"Arytmi {n + 8}", 8),
    ],
)
def test_headers_footers_and_page_numbers_are_removed(furniture, count):
    pages = [body(n) + furniture(n) for n in range(count)]
    assert texts(pdf(*pages)) == [prose(n) for n in range(count)]


@pytest.mark.parametrize("label", ["1", "Side 1 af 1", "Side 4/9"])
def test_the_number_of_a_single_page_is_removed(label):
    assert texts(pdf(body(0) + text(290, 800, label))) == [prose(0)]


@pytest.mark.parametrize(
    "doses",
    [["5 mg"] * 3, ["1 mg", "2 mg", "3 mg"], ["50", "100", "250"], ["Giv 5 mg dagligt."] * 3],
)
@pytest.mark.parametrize("is_numbered", [False, True])
def test_a_dose_alone_at_the_foot_of_each_page_stays(doses, is_numbered):
    pages = [
        body(n) + text(60, 770, dose) + is_numbered * text(290, 810, str(n + 1))
        for n, dose in enumerate(doses)
    ]
    assert texts(pdf(*pages)) == [each for n in range(3) for each in (prose(n), doses[n])]


@pytest.mark.parametrize("style", [(14, FONT), (10, BOLD), (11, BOLD)])
@pytest.mark.parametrize("has_header", [False, True])
def test_a_heading_at_the_top_of_each_page_stays(style, has_header):
    top = has_header * text(60, 35, "Dosering", 8) + text(60, 74, "Dosering", *style)
    found = texts(pdf(*(top + body(n) for n in range(4))))
    assert found == [each for n in range(4) for each in ("Dosering", prose(n))]


def test_pages_with_the_same_body_keep_it():
    assert texts(pdf(*[lines(60, 60, wrapped([prose(1), prose(2)], 470))] * 3)) == 3 * [
        prose(1),
        prose(2),
    ]


def test_a_word_goes_on_past_a_footer_and_a_header():
    start = "Patienten skal følges tæt i ambulatoriet under hele den første behand-"
    header = text(60, 40, "Klinisk farmakologi")
    first = header + text(60, 760, start) + text(290, 800, "1")
    second = header + text(60, 100, "lingsperiode.") + text(290, 800, "2")
    assert texts(pdf(first, second)) == [start[:-1] + "lingsperiode."]


def test_a_line_that_recurs_where_other_pages_have_their_body_stays():
    label = text(60, 70, "Opbevaring") + body(0)
    full = [lines(60, 62, wrapped([prose(n, 90)], 470)) for n in range(4)]
    assert texts(pdf(label, label, *full)).count("Opbevaring") == 2


def test_a_number_in_the_body_that_equals_the_pages_stays():
    second = text(60, 70, "2") + body(1) + text(60, 770, "2")
    pages = [page + text(290, 810, str(n)) for n, page in enumerate([body(0), second], 1)]
    assert texts(pdf(*pages)) == [prose(0), "2", prose(1), "2"]
