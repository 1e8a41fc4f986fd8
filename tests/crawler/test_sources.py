"""Each source against a mirror that has what is known of its addresses and markup."""

import io
import json
import subprocess
import sys
import zipfile

import pytest

from crawler.catalogue import SOURCES
from crawler.urls.scope import Scope
from crawler.visits import Outcome
from tests.crawler.sites import HTML, as_json, page, pdf, read, sitemap, texts

PROSE = "Behandlingen begynder med en lav dosis, som øges langsomt, indtil virkningen er god."
MENU = '<div class="menu"><a href="/">Forside</a> <a href="/om">Om os</a></div>'
DATABASE = "/edok/editor/AUH.nsf"
LIST = "/edok/enduser/Portal.nsf/AEnterpriseSearchJSON?OpenAgent&q=*&startIndex="


def call(document, database=DATABASE):
    return f"{database}/aLoadInfoDokRead?OpenAgent&id={document}"


def guideline(body, level="Aarhus Universitetshospital > Børn"):
    private = {"ForfatterListe": "Hemmelig Person", "PrivateNotes": "Hemmelig note"}
    data = {"Afsnit": "Feber", "BodyWeb": body, "LevelDisplay": level, **private}
    return as_json({"success": True, "data": data})


def docx(text):
    body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{space}">{body}</w:document>')
    return file.getvalue()


def section(heading, body, icon=""):
    return (
        '<div class="glob-content-section-wrapper">'
        f'<div class="glob-content-header-openclose-wrapper"><h3>{heading}</h3>'
        f'<div class="glob-content-header-openclose-image-wrapper"><img alt="{icon}"></div></div>'
        f'<div class="glob-content-section-text" style="display: none">{body}</div></div>'
    )


def test_medicin_is_found_by_its_letters_and_keeps_sections_and_verdicts(serve, scrapy, corpus):
    hit = '<a class="glob-search_link" href="https://min.medicin.dk/Medicin/Praeparater/1#{}">Æ</a>'
    product = (
        f'{MENU}<div><h1 class="ptitle">Ægtol</h1>'
        '<div class="glob-praeparat-indholdsstofffer-header"><a href="/resource/media/1">Stof</a>'
        f"</div></div><div><p>Udleveres på recept, og kun efter samtale med en speciallæge.</p>"
        + section("Dosering", f"<p>{PROSE}</p>")
        + section("Graviditet", "Der er ikke data nok.", "Må ikke anvendes")
        + section("Se også", '<a href="/om">Smerter</a>')
        + "</div>"
    )
    site = serve(
        {
            "/Search/Search/SearchAlpha/%C3%A6": f"<p>{PROSE}</p>{hit.format(1)}{hit.format(2)}",
            "/Medicin/Praeparater/1": product,
        }
    )
    scrapy("crawl", "medicin", "-a", f"base_url={site.url}")
    assert corpus() == {
        "/Medicin/Praeparater/1": [
            *("Ægtol", "Stof", "Udleveres på recept, og kun efter samtale med en speciallæge."),
            *("Dosering", PROSE, "Graviditet", "Må ikke anvendes", "Der er ikke data nok."),
            *("Se også", "Smerter"),
        ]
    }
    assert len(site.paths()) == len(set(site.paths())) and "/resource/media/1" not in site.paths()


def test_midtjylland_pages_through_its_list_and_keeps_only_chosen_fields(
    serve, meda, corpus, stored_pages, tmp_path
):
    def hits(*ids):
        items = (
            f'<li><a href="{DATABASE}/{n}">Hit</a> <a href="/andet">Mere</a></li>' for n in ids
        )
        return f"<ol>{''.join(items)}</ol>"

    body = (
        '\ufeff<div class="collapsible-item-title">For\u200bmål</div>'
        f'<div class="collapsible-item-body">{PROSE} <a href="#top">Tilbage til top</a></div>'
        '<a href="http://e-dok.rm.dk/edok/a.pdf"></a>'
        '<a href="/edok/b.pdf"></a><a href="/hent?1"></a>'
    )
    site = serve(
        {
            **{f"{LIST}{n}1".replace("=01", "=1"): hits(f"X{n}") for n in range(4)},
            f"{LIST}41": "<p>Ingen resultater</p>",
            call("X0"): guideline(body),
            call("X1"): as_json({"success": False, "error": "Ingen adgang"}),
            call("X2"): page("Log ind for at se dokumentet."),
            call("X3"): guideline("Sidste."),
            "/edok/a.pdf": (200, {}, pdf("Bilag om sår.")),
            "/edok/b.pdf": page("Filen findes ikke."),
            "/hent?1": (200, {"Content-Type": "application/octet-stream"}, docx("Skema på tørt.")),
        }
    )
    (tmp_path / "meda.toml").write_text("[sources.midtjylland]\nmax_depth = 2")
    crawl = ("crawl", "midtjylland", "--base-url", site.url)
    assert meda(*crawl).stdout.splitlines() == [
        "midtjylland: 4 kept, 0 unchanged, 0 retired, 3 skipped",
        "  refused by the server: 2",
        "  unreadable: 1",
    ]
    expected = {
        call("X0"): ["Feber", "Formål", PROSE],
        call("X3"): ["Feber", "Sidste."],
        "/edok/a.pdf": ["Bilag om sår."],
        "/hent?1": ["Skema på tørt."],
    }
    assert corpus() == expected
    assert set(stored_pages()) == {call("X0"), call("X3")}
    assert "Hemmelig" not in "".join(stored_pages().values())
    assert all(b"Hemmelig" not in file.read_bytes() for file in tmp_path.glob("meda.db*"))
    assert meda("reextract", "midtjylland").stdout.startswith("midtjylland: 0 kept, 2 unchanged")

    site.pages[f"{LIST}11"] = (503, {}, b"")
    site.pages[call("X3")] = as_json({"success": False, "error": "Document not found"})
    assert "a list of documents could not be fetched" in meda(*crawl, status=1).stderr
    assert set(expected) - set(corpus()) == {call("X3")}


def test_a_list_that_repeats_its_last_page_ends(serve, meda):
    last = f'<ol><li><a href="{DATABASE}/X1">Hit</a></li></ol>'
    site = serve({LIST.partition("?")[0] + "?": lambda _: last, call("X1"): guideline(PROSE)})
    meda("crawl", "midtjylland", "--base-url", site.url)
    assert [path for path in site.paths() if LIST in path] == [f"{LIST}1", f"{LIST}11"]


def test_several_processes_and_sources_write_to_one_file(serve, corpus, tmp_path):
    def labelled(label, department, *links):
        return page(PROSE, *links).replace("</main>", f"</main><div>{label}: {department}</div>")

    handbook, vip = "/borger/patienthaandbogen/feber", "/VIP/Redaktoer/1.nsf"
    wrapped = "https://vip.regionh.dk/VIP/Admin/GUI.nsf/Desktop.html?open&openlink=http://x/M?open"
    (tmp_path / "vip.txt").write_text(
        "\n".join(f"{wrapped}&unid=X{n}&dbpath={vip}/&windowtitle=S%F8g" for n in (1, 2))
    )
    listed = (f"https://www.sundhed.dk{path}" for path in (handbook, "/borger/min-side/"))
    body = f'<p data-sdk-core-htmlcompile="page.PageContent"><h2>Årsag</h2><p>{PROSE}</p></p>'
    sites = {
        "sundhed": {
            "/sitemap-patienthaandbog.xml": (200, {}, sitemap("urlset", *listed)),
            handbook: f'{MENU}<div class="main-content"><article><h1>Feber</h1>'
            f'<div class="meta-data"><span itemprop="author">Forfatter</span></div>{body}</article>'
            '<div class="faktabox"><ul><li>Over 38 °C</li></ul></div></div>',
        },
        "hovedstaden": {
            call("X1", vip): guideline(PROSE, "Rigshospitalet > Center for HR-forskning"),
            call("X2", vip): guideline(
                '<a href="/VIP/a.pdf">Løn</a>', "Koncern¤Center for HR > Løn"
            ),
        },
        "nordjylland": {
            "/": page("Velkommen.", "/Sider/1.aspx"),
            "/Sider/1.aspx": labelled("Udgivet af", "Teknik", "2.aspx"),
            "/Sider/2.aspx": labelled("Udgivet af", "Medikoteknik"),
        },
        "syddanmark": {
            "/sitemap.xml": (200, {}, sitemap("urlset", "/Files/dokument1.htm")),
            "/Files/dokument1.htm": (
                200,
                HTML,
                labelled("Dokumentbrugere", "Øre").encode("cp1252"),
            ),
        },
        "sjaelland": {
            "/": '<meta http-equiv="refresh" content="0;url=view.aspx?DokID=1">',
            "/view.aspx?DokID=1": '<frameset><frame src="doc/1.htm"></frameset>',
            "/doc/1.htm": labelled("Afdeling", "Sjællands Universitetshospital"),
        },
        "site": {"/": page("El tratamiento es largo.")},
        "egen": {"/": page("Forside.", "/fag/a", "/butik"), "/fag/a": page(PROSE)},
    }
    sites = {name: serve(pages) for name, pages in sites.items()}
    extra = {"hovedstaden": 'urls = "vip.txt"', "egen": 'paths = ["/fag/"]'}
    (tmp_path / "meda.toml").write_text(
        "".join(
            f"[sources.{name}]\n{extra.get(name, '')}\n"
            + (f'start_urls = ["{site.url}"]\n' if name == "egen" else f'base_url = "{site.url}"\n')
            for name, site in sites.items()
        )
    )
    commands = ([sys.executable, "-m", "meda", "crawl", *[*sites][n::2]] for n in (0, 1))
    processes = [subprocess.Popen(command, cwd=tmp_path) for command in commands]
    assert [process.wait(60) for process in processes] == [0, 0]

    assert corpus("sundhed") == {handbook: ["Feber", "Årsag", PROSE, "Over 38 °C"]}
    assert {name: [*corpus(name)] for name in [*sites][1:]} == {
        "hovedstaden": [call("X1", vip)],
        "nordjylland": ["/Sider/2.aspx"],
        "syddanmark": ["/Files/dokument1.htm"],
        "sjaelland": ["/doc/1.htm"],
        "site": ["/"],
        "egen": ["/fag/a"],
    }
    asked = {path for site in sites.values() for path in site.paths()}
    assert not asked & {"/borger/min-side/", "/VIP/a.pdf", "/butik"}


def test_a_mirror_that_leads_nowhere_says_what_to_give(serve, meda):
    site = serve({"/": page("Velkommen.")})
    message = meda("crawl", "hovedstaden", "--base-url", site.url, status=1).stderr
    assert "no text was kept" in message and "--urls FILE" in message


@pytest.mark.parametrize(
    "href",
    [
        f"{DATABASE}/X7",
        f"{DATABASE}/aLoadInfoDokRead?OpenAgent&id=X7&level=1",
        f"/edok/Admin/GUI.nsf/Desktop.html?open&openlink=/a?open&dbpath={DATABASE[1:]}&unid=X7",
        "/GUI.nsf/Desktop.html?openlink=a%3Funid%3DX7%26dbpath%3D%2Fedok%2Feditor%2FAUH.nsf%2F",
    ],
)
def test_the_links_to_a_guideline_are_one_address(href):
    link = Scope(SOURCES["midtjylland"]).link(href, "http://e-dok.rm.dk/")
    assert link.url == "https://e-dok.rm.dk" + call("X7")


def test_a_collection_gives_its_documents():
    tree = [{"text": "Børn", "children": [{"docid": "X7", "dbfilepath": r"edok\editor\AUH.nsf"}]}]
    url = "https://e-dok.rm.dk/edok/collection/collection.nsf/LoadCollectionTree?OpenAgent"
    visit = read(SOURCES["midtjylland"], url, json.dumps(tree))
    assert [link.url for link in visit.links] == ["https://e-dok.rm.dk" + call("X7")]


@pytest.mark.parametrize(
    "markup",
    [
        "<table><tr><td>Udgivet af</td><td>{}</td></tr><tr><td>Speciale<td>Service</table>",
        "<table><tr><th>Version<th>Afdeling<tr><td>2<td>{}</table>",
        "<table><tr><td><b>Afdeling:</b><br>{}<td><b>Version:</b><br>2</table>",
        "<dl><dt>UDGIVET&nbsp;AF:</dt> <dd><a href='/a'>{}</a></dd></dl>",
        "<footer><span>Udgivet af</span><span>{}</span><span>Speciale</span></footer>",
        "<p><b>Udgivet af</b>: Holbæk Sygehus &gt; {} &gt; Syd<br><b>Speciale</b>: Andet</p>",
        "<p>Version: 2 | Udgivet af: Holbæk Sygehus / {} | Speciale: Andet</p>",
        "<div>Dokumentbrugere: Sygehus Lillebælt, {}</div>",
        "<h4>Gældende for</h4><ul><li>{}</li><li>Indkøb</li></ul>",
        '<meta name="Afdeling" content="{}">',
    ],
)
def test_a_department_is_excluded_by_its_whole_name(markup):
    def outcome(name):
        html = f"<p>{PROSE} Ring til IT eller administration.</p>{markup.format(name)}"
        return read(SOURCES["sjaelland"], "https://dok.regionsjaelland.dk/a", html).outcome

    assert {outcome(name) for name in ("IT", " økonomi ")} == {Outcome.EXCLUDED_DEPARTMENT}
    assert {outcome(n) for n in ("Psykiatri", "IT-kirurgi", "Klinisk Uddannelse")} == {Outcome.KEPT}


@pytest.mark.parametrize(
    "markup",
    [
        "<table><tr><th>Afdeling<th>Opgave<tr><td>IT<td>Skærme<tr><td>Akut<td>Triage</table>",
        "<h2>Organisation</h2><p>Stuen passes af læger, rengøring, og portører.</p>",
        '<nav><a href="/a">Organisation</a> <a href="/b">Uddannelse</a></nav>',
    ],
)
def test_a_department_in_the_text_excludes_nothing(markup):
    visit = read(
        SOURCES["sjaelland"], "https://dok.regionsjaelland.dk/a", f"<p>{PROSE}</p>{markup}"
    )
    assert (visit.outcome, visit.document.department) == (Outcome.KEPT, "")


def test_a_page_from_word_loses_its_skip_links_contents_and_second_bullets():
    html = (
        '<a href="#a">Ignorer kommandoer på båndet</a> <a href="#b">Gå til hovedindhold</a>'
        "<p>Formål2</p><p>Vitamin B .... 3</p><h2>Formål</h2>"
        f"<p>{PROSE}</p><ul><li>• Kvalme</li><li>Vitamin B12</li></ul><h2>Vitamin B</h2><p>{PROSE}"
    )
    visit = read(SOURCES["nordjylland"], "https://pri.rn.dk/Sider/1.aspx", html)
    assert texts(visit) == ["Formål", PROSE, "Kvalme", "Vitamin B12", "Vitamin B", PROSE]
