import gzip
import json
from html import escape

import pytest

from corpus.document import Kind, to_paragraphs
from corpus.html.blocks import paragraphs_of
from corpus.html.boilerplate import find_boilerplate
from corpus.html.content import main_content
from corpus.html.parsing import parse
from meda_core.errors import UserError

PROSE = " ".join(["Feber er kroppens naturlige svar på en infektion."] * 8)
ARTICLE = f"<h1>Feber</h1><p>{PROSE}</p>"
LINKS = "".join(f'<li><a href="/{number}">Emne {number}</a></li>' for number in range(6))
WRAPPERS = ["{}", "<main>{}</main>", "<article>{}</article>", "<div><div>{}</div></div>"]


def texts(html, **selectors):
    return [paragraph.text for paragraph in main_content(parse(html), **selectors)]


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    "boilerplate",
    [
        "<nav>Menu</nav>",
        '<div role="navigation">Menu</div>',
        '<div id="CookieBanner">Vi bruger cookies.</div>',
        f'<div class="cookie-notice">Vi bruger cookies. {PROSE * 3}</div>',
        '<div class="common-advert-bold">Køb nu</div>',
        '<div class="ad">Køb nu</div>',
        f'<section id="comments"><article><p>{PROSE * 3}</p></article></section>',
        "<form>Skriv til os <textarea></textarea></form>",
        f"<div><ul>{LINKS}</ul></div>",
        '<div><h3><a href="/hoste">Hoste</a></h3><p>Læs mere om hoste.</p></div>',
    ],
    ids=lambda value: value[:30],
)
def test_boilerplate_goes(wrapper, boilerplate):
    assert texts(wrapper.format(ARTICLE + boilerplate)) == ["Feber", PROSE]


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    "part",
    [
        '<div class="content-header-openclose">Kort</div>',
        '<div class="menopause">Kort</div>',
        '<div id="adrenalin">Kort</div>',
        '<div class="bannerlæsion">Kort</div>',
        '<section id="social-angst">Kort</section>',
        '<div id="ad-libitum">Kort</div>',
        '<h2 id="kommentarer">Kort</h2>',
        '<div class="panel" style="display:none" aria-hidden="true">Kort</div>',
        '<ul><li><a href="/a">Ko</a><a href="/b">rt</a></li></ul>',
        '<table><tr><td class="comment">Kort</td></tr></table>',
        '<div><h3><a href="#panel">Kort</a></h3></div>',
    ],
)
def test_short_parts_of_the_text_stay(wrapper, part):
    assert texts(wrapper.format(ARTICLE + part)) == ["Feber", PROSE, "Kort"]


@pytest.mark.parametrize(
    "page",
    [
        "<header>Sundhed</header><form><input type=search>{}</form><footer>Adresse</footer>",
        '<div class="content-sidebar cookies-accepted">{}</div>',
        "<div><div>{}</div><aside>Se også</aside></div><span>Adresse</span>",
        f"<table><tr><td><ul>{LINKS}</ul></td><td>{{}}</td></tr></table>",
        "<main></main><div>{}</div>",
    ],
    ids=lambda value: value[:30],
)
def test_the_text_is_found_in_any_layout(page):
    assert texts(page.format(ARTICLE)) == ["Feber", PROSE]


@pytest.mark.parametrize(
    "page",
    [
        "<h1>Feber</h1><form><input type=submit>{}</form>",
        '<div class="hentry emne-kommentarer">{}</div>',
        '<div class="post comments-open">{}</div>',
        "<noscript><img src=a><div>{}</div>",
        f'<main>{ARTICLE * 2}</main><div class="share">Del</div><div class="a">{{}}</div>',
    ],
    ids=lambda value: value[:30],
)
def test_a_long_text_is_not_lost_to_what_holds_or_precedes_it(page):
    text = " ".join(["Drik rigeligt, og hold dig i ro, til du er rask."] * 15)
    assert texts(page.format(f"<p>{text}</p>" * 2))[-2:] == [text, text]


def test_paragraphs_that_a_stray_end_tag_spills_out_of_the_text_stay():
    quoted = f"»{PROSE}«"
    html = f"<div><main>{ARTICLE}{f'<p>{PROSE}</p>' * 3}</div><p>{quoted}</p></main></div>"
    assert texts(html) == ["Feber", *[PROSE] * 4, quoted]


def test_everything_in_main_is_read_even_outside_its_article():
    html = f"<main><article>{ARTICLE}</article><aside>Fakta</aside><footer>Note</footer></main>"
    assert texts(html) == ["Feber", PROSE, "Fakta", "Note"]


@pytest.mark.parametrize("tag", ["div", "section", "article"])
def test_a_short_section_is_not_lost_beside_a_long_one(tag):
    assert texts(f"<{tag}><p>{PROSE}</p></{tag}><{tag}>5 mg</{tag}>") == [PROSE, "5 mg"]


@pytest.mark.parametrize(
    "html",
    [
        "",
        "<frameset><frame src=a></frameset>",
        '<div id="app"></div><noscript>Slå JavaScript til for at se denne side.</noscript>',
        "<nav>Menu</nav><footer>Alle rettigheder til dette websted forbeholdes.</footer>",
    ],
)
def test_a_page_without_text_gives_nothing(html):
    assert texts(html) == []


def test_the_first_selector_with_text_gives_all_its_matches_once():
    html = f"{ARTICLE}<div id=a></div><div class=b>en<div class=b>to</div></div><p class=b>tre"
    assert texts(html, content=["#none", "#a", ".b", "p"]) == ["en", "to", "tre"]


def test_selectors_that_match_no_text_fall_back_to_general_extraction():
    html = f"<main>{ARTICLE}</main><div id=a><nav>Menu</nav></div>"
    assert texts(html, content=["#none", "#a"]) == ["Feber", PROSE]


def test_a_selector_overrules_the_rules_but_not_for_matches_among_comments():
    assert texts(f"{ARTICLE}<aside><p class=a>Fakta</p></aside>", content=[".a"]) == ["Fakta"]
    html = f"<article>{ARTICLE}</article><div id=comments><article>Privat</article></div>"
    assert texts(html, content=["article"]) == ["Feber", PROSE]


def test_what_a_source_removes_is_gone():
    html = f"<body class=x>{ARTICLE}<div class=x>en<p class=x>to</p></div>"
    assert texts(html, remove=[".x"]) == ["Feber", PROSE]


@pytest.mark.parametrize("setting", ["content", "remove"])
def test_a_bad_selector_is_named(setting):
    with pytest.raises(UserError, match=r"'p\[' is not a CSS selector"):
        texts(ARTICLE, **{setting: ["p["]})


def test_question_and_answer_markup_is_not_boilerplate():
    dialogue = '<aside class="question">Hvorfor?</aside><div class="comment answer">Derfor.</div>'
    tree = parse(f'<nav>Menu</nav>{dialogue}<div class="comments">Enig</div>')
    assert sorted(node.text() for node in find_boilerplate(tree.body)) == ["Enig", "Menu"]


def test_a_long_flat_page_is_read_whole():
    tree = parse("<main>" + "<div><p>Tag 5 mg</p></div>" * 10_000)
    assert main_content(tree.clone()) == paragraphs_of(tree.body)


def test_real_leaflets_come_out_complete(real_data):
    with gzip.open(real_data / "da_medicine_leaflets/leaflets.jsonl.gz", "rb") as leaflets:
        for text in (json.loads(line)["text"] for line in leaflets):
            html = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())
            assert main_content(parse(html)) == to_paragraphs([(text, Kind.TEXT)])
