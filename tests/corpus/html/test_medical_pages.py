"""Model-written pages in the shapes that Danish medical sites have."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from corpus.html.content import main_content
from corpus.html.parsing import parse

PROSE = " ".join(["Feber er kroppens naturlige svar på en infektion."] * 12)
LINKS = "".join(f'<li><a href="/{number}">Emne {number}</a></li>' for number in range(6))
NEWS = '<meta property="og:type" content="article">'


def texts(html, **selectors):
    return [paragraph.text for paragraph in main_content(parse(html), **selectors)]


def site(content, head=""):
    return (
        f'<title>Feber - Sundhed</title>{head}<a href="#indhold">Gå til hovedindhold</a>'
        f'<div id="top"><a href="/">Forside</a><ul>{LINKS}</ul></div>{content}'
        '<div class="site-footer">Sundhedsvej 1, 1000 København. Alle er velkomne.</div>'
    )


FACTS = {
    "<table><tr><th>Alder<th>Antal<tr><td>Børn<td>2</table>": ["Alder | Antal", "Børn | 2"],
    "<ul><li><span>Hvile</span><li>Væske</ul>": ["Hvile", "Væske"],
    "<h3>Børn</h3><ul><li>Hvile<li>Væske</ul>": ["Børn", "Hvile", "Væske"],
    "<div>Højst 500 mg</div>": ["Højst 500 mg"],
    "<p>Søg læge straks.</p>": ["Søg læge straks."],
}
HOLDERS = [
    "{}",
    '<div class="faktabox">{}</div>',
    '<div class="panel collapse" style="display:none" aria-hidden="true">{}</div>',
    "<details>{}</details>",
    "<section><div><div>{}</div></div></section>",
]
LAYOUTS = [
    "<div><h1>Feber</h1><p>{prose}</p>{part}</div>",
    "<main><div class=text><h1>Feber</h1><p>{prose}</p></div>{part}</main>",
    "<div><h1>Feber</h1><div class=text><p>{prose}</p></div><div class=ad>Køb</div>{part}</div>",
    "<article><h1>Feber</h1><p>{prose}</p><div class=share>Del</div>{part}</article>",
]


@pytest.mark.parametrize("head", ["", NEWS], ids=["plain", "news"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_short_part_beside_a_long_text_stays(head, layout):
    for part, expected in FACTS.items():
        for holder in HOLDERS:
            page = site(layout.format(prose=PROSE, part=holder.format(part)), head)
            assert texts(page) == ["Feber", PROSE, *expected], holder.format(part)


@pytest.mark.parametrize("head", ["", NEWS], ids=["plain", "news"])
@pytest.mark.parametrize("holder", ["<div>{}</div>", "<aside>{}</aside>", "<div class=sidebar>{}"])
def test_a_dose_table_outside_the_article_stays(head, holder):
    table = "<table><tr><th>Alder<th>Dosis<tr><td>Børn<td>2</table>"
    page = f"{head}<article><h1>Feber</h1><p>{PROSE}</p></article>{holder.format(table)}"
    assert texts(page) == ["Feber", PROSE, "Alder | Dosis", "Børn | 2"]


def section(heading, body):
    return (
        '<div class="glob-content-section-wrapper">'
        f'<div class="glob-content-header-openclose-wrapper"><h3>{heading}</h3></div>'
        f'<div class="glob-content-section-text" style="display:none">{body}</div></div>'
    )


SECTIONS = {
    section("Bivirkninger", f"<p>{PROSE}</p><p>{PROSE}</p>"): ["Bivirkninger", PROSE, PROSE],
    section("Amning", "Kan anvendes"): ["Amning", "Kan anvendes"],
    section("Firma", '<a href="/f">Medico</a>'): ["Firma", "Medico"],
    section("Stoffer", f"<ul>{LINKS}</ul>"): ["Stoffer", *(f"Emne {n}" for n in range(6))],
    section("Nyrer", 'Se også <a href="/n">Nedsat nyrefunktion</a>.'): [
        "Nyrer",
        "Se også Nedsat nyrefunktion.",
    ],
    section(
        "Dosis", '<table class=pipTable><tr><td rowspan="">Børn&nbsp;<td>5 mg/m<sup>2</table>'
    ): [
        "Dosis",
        "Børn | 5 mg/m²",
    ],
}


@given(st.lists(st.sampled_from(list(SECTIONS)), min_size=1, max_size=6, unique=True))
def test_every_section_of_a_product_page_stays(sections):
    assume(any("href" not in section for section in sections))  # Links alone are a menu.
    head = (
        '<div><h1 class="ptitle">Feber</h1><div class="glob-praeparat-indholdsstofffer-header">'
        '<a href="/s"><b>Fentanyl</b></a></div><div><b>N02AB03</b></div></div>'
    )
    expected = ["Feber", "Fentanyl", "N02AB03", *(text for s in sections for text in SECTIONS[s])]
    assert texts(site(f"<div id=content>{head}<div>{''.join(sections)}</div></div>")) == expected


@pytest.mark.parametrize("content", [[], ["p[data-body]"]])
def test_a_paragraph_that_holds_blocks_is_read_whole(content):
    body = f"<p data-body>Indledning<h2>Årsager</h2><p>{PROSE}</p><ul><li>Virus</ul></p>"
    page = site(f"<article><div>{body}</div></article>")
    assert texts(page, content=content) == ["Indledning", "Årsager", PROSE, "Virus"]


@pytest.mark.parametrize("text", [PROSE, "Kort"])
def test_a_sharepoint_page_inside_one_form(text):
    page = (
        '<form id="aspnetForm"><div><a href="javascript:;">Ignorer kommandoer på båndet</a></div>'
        '<div><a href="javascript:;">Gå til hovedindhold</a></div><input type="text" title="Søg">'
        '<div id="s4-workspace"><h1>Feber</h1><div class="ms-rtestate-field">'
        '<p><a href="#_Toc1">Formål1</a></p><h2><a name="_Toc1"></a>Formål</h2>'
        f"<p>{text}</p><ul><li>• Hvile</ul></div></div></form>"
    )
    assert texts(page) == ["Feber", "Formål", text, "Hvile"]


@pytest.mark.parametrize("content", [[], ["body"]])
def test_a_guideline_of_folded_items_without_headings(content):
    items = [("Formål", "Ens behandling"), ("Fremgangsmåde", f"<p>{PROSE}</p>"), ("Ansvar", "Læge")]
    page = "".join(
        f'<div class="collapsible-item"><div class="collapsible-item-title">{title}</div>'
        f'<div class="collapsible-item-body">\ufeff{body}<p><a href="#top">Tilbage til top</a></p>'
        "</div></div>"
        for title, body in items
    )
    expected = ["Formål", "Ens behandling", "Fremgangsmåde", PROSE, "Ansvar", "Læge"]
    assert texts(page, content=content) == expected


@pytest.mark.parametrize("head", ["", NEWS], ids=["plain", "news"])
@pytest.mark.parametrize(
    "part",
    [
        '<div><div><button class="btn btn-link" data-toggle="collapse">Børn</button></div>{}</div>',
        '<div><div class="accordion-button">Børn</div><div class="more-text">{}</div></div>',
        '<section id="social-angst"><h2>Børn</h2>{}</section>',
        '<div class="follow-up"><h2 class="section-header">Børn</h2>{}</div>',
    ],
)
def test_a_panel_or_section_stays_whatever_it_is_called(head, part):
    page = f"{head}<h1>Feber</h1><p>{PROSE}</p>{part.format('<p>Søg læge.</p>')}"
    assert texts(page) == ["Feber", PROSE, "Børn", "Søg læge."]


def test_the_labels_of_tabs_stay():
    tabs = '<ul class="nav nav-tabs" role="tablist"><li><a href="#a">Børn</a></ul><div id=a>2</div>'
    assert texts(f"<h1>Feber</h1><p>{PROSE}</p>{tabs}") == ["Feber", PROSE, "Børn", "2"]


@pytest.mark.parametrize(
    ("head", "caption", "stays"),
    [
        ("", "Udslæt på armen", True),
        ("", "Udslæt på armen. Foto: Arkiv", False),
        (NEWS, "Udslæt på armen", False),
        (NEWS, "Udslættet begynder bag ørerne.", True),
        (NEWS, "Ministeren besøger afdelingen. Foto: Arkiv.", False),
        (NEWS, "Figur 2. Udslæt på armen", True),
    ],
)
def test_captions_stay_unless_they_are_of_a_press_photo(head, caption, stays):
    figure = f"<figure><img src=a><figcaption>{caption}</figcaption></figure>"
    page = f"{head}<h1>Feber</h1><p>{PROSE}</p>{figure}<p>{PROSE}</p>"
    assert texts(page) == ["Feber", PROSE, *[caption] * stays, PROSE]


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("Opdateret 3. maj 2024", False),
        ("3. maj 2024 kl. 14:05", False),
        ("Facebook", False),
        ("Opdateret 2024: nye råd til gravide", True),
        ("Tag tabletten kl. 20:00", True),
    ],
)
def test_news_loses_its_dates_and_buttons_but_not_advice_with_times(line, stays):
    page = f"{NEWS}<h1>Feber</h1><p>{PROSE}</p><p>{line}</p><p>{PROSE}</p>"
    assert texts(page) == ["Feber", PROSE, *[line] * stays, PROSE]


def test_what_surrounds_news_goes():
    page = (
        f"{NEWS}<article><div>Sundhed</div><h1>Feber</h1><div>Af Redaktionen</div>"
        f'<div><p>{PROSE}</p><p>Læs også: <a href="/h">Sådan slipper du af med hosten</a></p>'
        f"<p>{PROSE}</p><h2>Relaterede artikler</h2><ul>{LINKS}</ul></div></article>"
    )
    assert texts(page) == ["Feber", PROSE, PROSE]


def test_a_name_in_a_sentence_drops_nothing_and_a_dropped_block_joins_nothing():
    page = '<div>Tag <span class="date">3. maj</span> 1<div class="ad">Køb</div>2 gange</div>'
    assert texts(page) == ["Tag 3. maj 1", "2 gange"]


def test_long_comments_do_not_make_the_text_seem_small():
    page = f"<div class=paywall><p>{PROSE}</p></div><div id=comments>{PROSE * 5}</div>"
    assert texts(page) == [PROSE]


def test_buttons_that_are_tabs_column_heads_or_words_stay():
    page = (
        "<p>Mål <button>eGFR</button> først.</p><p><button>Udskriv</button></p>"
        "<div role=tablist><button role=tab>Børn</button></div><div role=tabpanel><table>"
        "<tr><th><button>Vægt</button><th><button>Dosis</button><tr><td>10<td>5</table></div>"
    )
    found = texts(f"<h1>Feber</h1><p>{PROSE}</p>{page}")
    assert found[2:] == ["Mål eGFR først.", "Børn", "Vægt | Dosis", "10 | 5"]
