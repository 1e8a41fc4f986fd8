import random
import textwrap

import pytest

from corpus.document import Kind
from corpus.formats.extraction import extract
from meda_core.errors import UserError
from tests.builders import sentences
from tests.corpus.formats.packages import texts


def prose(seed):
    draw = random.Random(seed)
    return [" ".join(draw.sample(sentences(), draw.randint(2, 6))) for _ in range(8)]


@pytest.mark.parametrize("width", [40, 60, 72, 80, 120])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_wrapped_prose_becomes_whole_paragraphs(width, line_end):
    paragraphs = ["Om sår", *prose(width)]
    text = "\n\n".join(textwrap.fill(each, width) for each in paragraphs)
    assert texts(text.replace("\n", line_end), "a.txt") == paragraphs


def test_indented_first_lines_part_paragraphs_without_blank_lines():
    paragraphs = prose(1)
    text = "\n".join(textwrap.fill(each, 70, initial_indent="  ") for each in paragraphs)
    assert texts(text, "a.txt") == paragraphs


@pytest.mark.parametrize(
    "lines",
    [
        prose(2),
        sentences(),
        [sentence.lower() for sentence in sentences()],
        [sentence.lower().rstrip(".") for sentence in sentences()],
        [*(sentence.lower().rstrip(".") for sentence in sentences()), "Slut."],
        ["Behandlingen gives til voksne med en af disse", "feber", "hoste", "hovedpine."],
        [f"paracetamol {n}00 mg tabletter, højst fire gange dagligt" for n in range(1, 9)],
    ],
)
def test_a_paragraph_a_line_stays_so(lines):
    assert texts("\n".join(lines), "a.txt") == lines


def test_lists_rows_and_hyphens_in_wrapped_prose():
    text = """\
        Behandling
        Patienter med feber skal hurtigt have tilbudt behand-
        ling, og de som har kendt sygdom i nyrerne, hjerte-
        og karsystemet eller leveren skal desuden have ACE-
        hæmmer i en dosis, der efter en uges tid øges til 5-
        10 mg dagligt. Lægen ser derefter efter disse tegn
        - svimmelhed, som kommer når patienten rejser sig op
          fra stolen
        - hoste
        barn under to år, som vejer mindre end ti kilo\t5 mg
        barn over to år, som vejer mere end de ti kilo\t10 mg
    """
    assert texts(textwrap.dedent(text), "a.txt") == [
        "Behandling",
        "Patienter med feber skal hurtigt have tilbudt behandling, og de som har kendt sygdom i "
        "nyrerne, hjerte- og karsystemet eller leveren skal desuden have ACE-hæmmer i en dosis, "
        "der efter en uges tid øges til 5-10 mg dagligt. Lægen ser derefter efter disse tegn",
        "- svimmelhed, som kommer når patienten rejser sig op fra stolen",
        "- hoste",
        "barn under to år, som vejer mindre end ti kilo 5 mg",
        "barn over to år, som vejer mere end de ti kilo 10 mg",
    ]


def test_markdown_loses_its_markup_and_keeps_its_structure():
    text = """\
        ---
        title: "Sår"
        ---
        # Rens
        Skyl **godt** med
        [vand](https://a.dk) ![billede](b.png) og 10<sup>9</sup>.

        - Giv ~~50~~ 5 mg

        | Barn | mg |
        |---|---|
        | dag | 5 |
    """
    found = extract(textwrap.dedent(text).replace("\n", "\r\n").encode("utf-16"), "A.MD")
    assert found.title == "Sår"
    assert [(each.text, each.kind) for each in found.paragraphs] == [
        ("Rens", Kind.HEADING),
        ("Skyl godt med vand og 10⁹.", Kind.TEXT),
        ("Giv 5 mg", Kind.LIST_ITEM),
        ("Barn | mg", Kind.TABLE_ROW),
        ("dag | 5", Kind.TABLE_ROW),
    ]


@pytest.mark.parametrize("line", ["2*5*3 mg", "> 65 år: 5 mg", "3. trimester", "<5 og >7", "a_b_c"])
def test_markdown_takes_no_sign_or_number_of_a_dose_for_markup(line):
    assert texts(f"{line}\n\n- {line}", "a.md") == [line, line]


def test_deep_lists_are_read_whole_or_refused():
    def nested(depth):
        return "".join(f"{'  ' * level}- a\n" for level in range(depth)) + "\nSlut"

    assert texts(nested(30), "a.md") == ["a"] * 30 + ["Slut"]
    for text in (nested(40), ">" * 1000 + " a"):
        with pytest.raises(UserError, match="over 30 deep"):
            texts(text, "a.md")


def test_small_files_that_would_take_hours_or_gigabytes_do_not():
    assert texts(f"---\na: b\ntitle:{' ' * 10**6}\n---\nA", "a.md") == ["A"]
    assert texts(f"[a]: {'x' * 10**5}\n\n" + "[a] ![a] " * 3000, "a.md") == ["a " * 2999 + "a"]
    assert len(texts("b" + "\u0301\u0316" * 200_000, "a.txt")[0]) == 400_001
