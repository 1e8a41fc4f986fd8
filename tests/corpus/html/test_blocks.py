import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.document import Kind, Paragraph
from corpus.formats.markdown import read_markdown
from corpus.html.blocks import paragraphs_of
from corpus.html.parsing import parse
from meda_core.normal_form import normalise


def texts(html):
    return [paragraph.text for paragraph in paragraphs_of(parse(html).body)]


def test_each_block_has_its_kind():
    html = "<h2>Feber</h2>Løs tekst<ul><li><p>Hvil</p><ul><li><span>Sov</span></ul>Drik</ul><p>Slut"
    assert paragraphs_of(parse(html).body) == (
        Paragraph("Feber", Kind.HEADING),
        Paragraph("Løs tekst"),
        Paragraph("Hvil", Kind.LIST_ITEM),
        Paragraph("Sov", Kind.LIST_ITEM),
        Paragraph("Drik", Kind.LIST_ITEM),
        Paragraph("Slut"),
    )


def test_only_text_under_the_node_is_read_and_the_tree_is_unchanged():
    tree = parse("<p>før</p><div>10<sup>9</sup></div>efter")
    before = tree.html
    assert paragraphs_of(tree.css_first("div")) == (Paragraph("10⁹"),)
    assert tree.html == before


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>en\n  <b>li</b>nje&nbsp;her</p>", ["en linje her"]),
        ("<p>en<br>to<br><br>tre</p>", ["en", "to", "tre"]),
        ("<pre>en\nto</pre><p>tre\nfire</p>", ["en", "to", "tre fire"]),
        ("<p>medi&shy;cin</p><p>&#8203;</p>", ["medicin"]),
        ("<p>Tag <del>5</del><ins>10</ins> mg</p>", ["Tag 10 mg"]),
        ("<p>a<script>x</script><style>x</style><!--x--><svg><text>x</text></svg>b", ["ab"]),
        ("<form>Vægt<select><option>x</select><button>Send</button></form>", ["Vægt"]),
        ('<div style="display:none">a</div><div aria-hidden="true" hidden>b</div>', ["a", "b"]),
        ("<details><summary>a</summary>b</details>", ["a", "b"]),
        ('<h3><button>a</button></h3><button aria-expanded="false">b</button>', ["a", "b"]),
    ],
)
def test_text_is_kept_and_the_rest_is_not(html, expected):
    assert texts(html) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("10<sup>9</sup>/l", "10⁹/l"),
        ("10<sup><b>−</b>12 </sup>mol", "10⁻¹² mol"),
        ('10<span style="vertical-align: super">9</span>/l', "10⁹/l"),
        ("<math><msup><mn>10</mn><mn>9</mn></msup></math>/l", "10⁹/l"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> tablet", "(1)/(2) tablet"),
        ("vægt<sup>0,75</sup>", "vægt^(0,75)"),
        ("2<sup>2<sup>3</sup></sup>", "2^(2³)"),
        ("Ca<sup>2+</sup> og B<sub>12</sub>", "Ca²⁺ og B₁₂"),
        ("HbA<sub>1c</sub> og 5<sub>1c</sub>", "HbA1c og 5_(1c)"),
        ("Navn<sup>®</sup> 5<sup></sup> mg", "Navn® 5 mg"),
        ("<sup>Dette er en note med lille skrift</sup>", "Dette er en note med lille skrift"),
    ],
)
def test_raised_and_lowered_text_keeps_its_meaning(html, expected):
    assert texts(html) == [expected]


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        ('<sup><a href="#n2">2</a></sup>', "[2]"),
        ('<a href="#n2"><sup>2</sup></a>', "[2]"),
        ('<sup><a href="/kilder/2">2</a></sup>', "[2]"),
        ('<sup><a href="#n2"><span>[</span>2<span>]</span></a></sup>', "[2]"),
        ('<sup><a href="#n2">2</a>,<a href="#n3">3</a></sup>', "[2,3]"),
        ('<a href="#n2">2</a>', "[2]"),
        ('<sup>(<a href="#n2">2</a>)</sup>', "[2]"),
        ("<sup>[2]</sup>", "[2]"),
    ],
)
def test_a_footnote_mark_stands_apart_from_a_number(mark, expected):
    assert texts(f"<p>Højst 10{mark} om dagen") == [f"Højst 10 {expected} om dagen"]


def test_an_ordinary_link_is_no_footnote():
    html = '<p>Se tabel <a href="#t">2</a> om <a href="/d#a">10<sup>9</sup>/l</a>'
    assert texts(html) == ["Se tabel 2 om 10⁹/l"]
    assert texts('<a href="/test"><sup>13</sup>C-urea</a>') == ["¹³C-urea"]


WRAPPERS = [
    "<p>{}</p>",
    "<div>{}</div>",
    "<span>{}</span>",
    "<b>{}",
    "<h2>{}</h2>",
    "<ul><li>{}</li></ul>",
    "<pre>{}</pre>",
    "{}<br>",
    "<details>{}</details>",
    "<table><tr><td>{}</td><td colspan=2> @ </td></tr><tr><th> @ </th></tr></table>",
]
markup = st.recursive(
    st.just(" @ "),
    lambda inner: st.builds(str.format, st.sampled_from(WRAPPERS), st.lists(inner).map("".join)),
    max_leaves=25,
)


@given(markup)
def test_every_word_comes_out_once_and_in_order(html):
    words = [f"ord{number}" for number in range(html.count("@"))]
    found = " ".join(texts(html.replace("@", "{}").format(*words))).split()
    assert [word for piece in found if (word := piece.strip("|;,"))] == words


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<ol><li>a<li><p>b<p>c</ol><ul><li>d", ["1. a", "2. b", "c", "d"]),
        ("<ol start=3><li>a<li value=7>b<li><li>c", ["3. a", "7. b", "9. c"]),
        ("<ol reversed><li>a<li>b", ["2. a", "1. b"]),
        ("<ol type=I start=4><li>a<ol type=a><li>b</ol><li>c", ["IV. a", "a. b", "V. c"]),
        ("<ol><li>a<ul><li>b</ul><li>c", ["1. a", "b", "2. c"]),
        ('<ol style="list-style: none"><li>a', ["a"]),
        ("<ol><li>1. a<li>2) b<li>3.5 mg", ["1. a", "2) b", "3. 3.5 mg"]),
        ("<table><tr><td>a<td><ol><li>b<li>c</table>", ["a | 1. b; 2. c"]),
    ],
)
def test_steps_have_the_numbers_that_a_browser_shows(html, expected):
    assert texts(html) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<math>\n <msup>\n  <mn>10</mn>\n  <mn> 9 </mn>\n </msup>\n</math>/l", "10⁹/l"),
        ("<math><mn>2</mn><msqrt><mn>3</mn></msqrt></math>", "2√(3)"),
        ("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", "(8)^(1/3)"),
        ("<math><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr></mtable></math>", "(1)(2)"),
        ('<math><msup><mn>10</mn><mn>9</mn></msup></math><span class="katex-html">109', "10⁹"),
        ('10<span class="sup">9</span>', "10⁹"),
        ('10<sup class="footnote">2</sup> mg', "10 [2] mg"),
        ('10<a href="#n"><span class=MsoFootnoteReference>[2]</span></a> mg', "10 [2] mg"),
        ("5 <span style='font-family:Symbol'>m</span>g <font face=Symbol>³</font> 2", "5 µg ≥ 2"),
        ("<u>&gt;</u> 65 år", "≥ 65 år"),
        ('<s>5</s>10 <span style="text-decoration: line-through">ml</span>mg', "10 mg"),
    ],
)
def test_formulas_and_formatting_keep_their_meaning(html, expected):
    assert texts(html) == [expected]


def test_a_list_from_word_is_a_list():
    item = (
        "<p class=MsoListParagraph style='mso-list:l0 level1'><![if !supportLists]><span "
        "style='font-family:Symbol'>·<span>&nbsp;&nbsp;</span></span><![endif]>Hvile<o:p></o:p></p>"
    )
    assert paragraphs_of(parse(item).body) == (Paragraph("Hvile", Kind.LIST_ITEM),)


@given(st.text("aæ \t\xa0\xad\u200b\u030aﬁ⁹"))
def test_the_shortcut_of_normalise_changes_no_result(text):
    assert normalise(text) == normalise(text + "\n")


def test_markdown_keeps_the_typed_numbers_of_ordinals():
    found = read_markdown(b"1. trimester\n3. trimester\n\nTrin:\n\n1. Skyl\n1. Spyt").paragraphs
    expected = ["1. trimester", "3. trimester", "Trin:", "1. Skyl", "2. Spyt"]
    assert [paragraph.text for paragraph in found] == expected
