import dataclasses
import gzip
import logging

import pytest

from crawler.catalogue import WIKIPEDIA
from crawler.config import CrawlSettings
from crawler.network.wikipedia import list_titles
from crawler.runner import checked_start_points
from crawler.urls.scope import Scope
from meda_core.errors import UserError
from tests.crawler.sites import as_json, read, texts

CATEGORIES = {
    "Sygdomme": ["Astma", "Kategori:Infektioner", "Portal:Sygdom"],
    "Infektioner": ["Røde hunde", "Kategori:Sygdomme", "Kategori:Virus", "En læge"],
    "Virus": ["For dyb"],
    "Personer": ["Kategori:Læger"],
    "Læger": ["En læge"],
}


def article(title):
    heading = (
        '<div class="mw-heading"><h2>{}</h2><span class="mw-editsection">[rediger]</span></div>'
    )
    return (
        f'<title>{title} - Wikipedia</title><h1 id="firstHeading">{title}</h1>'
        '<div id="mw-content-text"><div class="mw-parser-output"><div class="hatnote">Andet</div>'
        '<p>Rammer 5<sup class="reference"><a href="#n">[1]</a></sup> '
        '<a href="/wiki/B">børn</a>.</p>'
        f"{heading.format('Kilder')}<p>En bog</p><h3>Net</h3><p>En side</p>"
        f'{heading.format("Forløb")}<p>Mildt.</p><div class="navbox">Lunger</div></div></div>'
    )


def api(query):
    """One member at a time, after an empty batch."""
    members = CATEGORIES.get(query["cmtitle"].removeprefix("Kategori:"), [])
    at = int(query.get("cmcontinue", -1))
    spaces = {"Kategori": 14, "Portal": 100}
    batch = [
        {"ns": spaces.get(t.split(":")[0], 0), "title": t} for t in members[max(at, 0) : at + 1]
    ]
    more = {"continue": {"cmcontinue": str(at + 1)}} if at + 1 < len(members) else {}
    return as_json({"query": {"categorymembers": batch}, **more})


def petscan(*titles):
    return as_json({"*": [{"a": {"*": [{"title": title, "namespace": 0} for title in titles]}}]})


def titles_at(site):
    source = dataclasses.replace(
        WIKIPEDIA,
        base_url=site.url,
        categories=("Sygdomme", "Stavefejl"),
        excluded_categories=("Personer",),
        category_depth=1,
    )
    return list_titles(Scope(source), CrawlSettings())


def test_petscan_names_the_articles_and_a_file_takes_some_out(serve, scrapy, corpus, tmp_path):
    queries = []
    site = serve(
        {
            "/robots.txt": (200, {}, b"User-agent: DOC\nDisallow: /\nUser-agent: *\nDisallow: /w/"),
            "/?": lambda query: queries.append(query) or petscan("Røde_hunde", "Hvad?", "Astma"),
            "/w/api.php?": api,
            "/wiki/R%C3%B8de_hunde": article("Røde hunde"),
            "/wiki/Hvad%3F": article("Hvad?"),
            "/wiki/Astma": article("Astma"),
        }
    )
    settings = '[crawl]\ncontact = "doctor@example.org"\n[sources.wikipedia]\n'
    (tmp_path / "meda.toml").write_text(settings + 'excluded_titles = "ud.txt"')
    (tmp_path / "ud.txt").write_text("hvad?")
    result = scrapy("crawl", "wikipedia", "-a", f"base_url={site.url}")

    text = ["Rammer 5 børn.", "Forløb", "Mildt."]
    assert corpus() == {
        "/wiki/Astma": ["Astma", *text],
        "/wiki/R%C3%B8de_hunde": ["Røde hunde", *text],
    }
    (query,) = queries
    expected = {"language": "da", "combination": "union", "depth": "5", "ns[0]": "1"}
    assert expected.items() <= query.items() and len(query["categories"].splitlines()) == 10
    assert query["negcats"] == "Personer\nVirksomheder"
    assert "'Lægemidler' has no members" in result.stderr and "'Sygdomme'" not in result.stderr
    assert all("doctor@example.org" in seen.headers["User-Agent"] for seen in site.seen)
    assert "/wiki/B" not in site.paths()

    (tmp_path / "ud.txt").write_text("https://da.wikipedia.org/wiki/R%C3%B8de_hunde")
    (tmp_path / "titler.txt").write_text("astma\nHvad?")
    scrapy("crawl", "wikipedia", "-a", f"base_url={site.url}", "-a", "urls=titler.txt")
    assert ([*corpus()], len(queries)) == (["/wiki/Astma", "/wiki/Hvad%3F"], 1)


@pytest.mark.parametrize(
    "reply",
    [
        (504, {}, b"Timeout"),
        (200, {}, b"Temporary maintenance"),
        as_json({"error": "x"}),
        as_json([]),
    ],
)
def test_without_petscan_the_categories_are_walked(serve, reply, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("crawler"), "propagate", True)
    refusals = [as_json({"error": {"code": "maxlag"}}), (429, {}, b"")]
    site = serve(
        {"/?": lambda _: reply, "/w/api.php?": lambda q: refusals.pop() if refusals else api(q)}
    )
    assert titles_at(site) == ["Astma", "Røde hunde"]
    assert "'Stavefejl' has no members" in caplog.text


def test_with_both_down_the_message_offers_a_file_of_titles(serve):
    with pytest.raises(UserError, match=r"neither PetScan \(HTTP 404\).*--urls FILE"):
        titles_at(serve({}))


def test_a_title_may_end_as_a_file_does():
    assert Scope(WIKIPEDIA).link("https://da.wikipedia.org/wiki/Node.js").refusal is None


@pytest.mark.parametrize("contact", ["", "mig"])
def test_the_live_site_needs_a_contact(contact):
    with pytest.raises(UserError, match="MEDA_CONTACT"):
        checked_start_points(Scope(WIKIPEDIA), CrawlSettings(contact=contact))


def test_a_real_reply_and_a_real_article_are_read(serve, real_data):
    samples = real_data / "site_samples"
    reply = (samples / "petscan/fiwiki-turku-catscan.json").read_bytes()
    site = serve({"/?": lambda _: (200, {}, reply)})
    assert "Varsinais-Suomen käräjäoikeus" in titles_at(site)

    html = (samples / "wikipedia/enwiki-Mozilla.html").read_bytes()
    visit = read(
        dataclasses.replace(WIKIPEDIA, language="en"), "https://en.wikipedia.org/wiki/M", html
    )
    text = "\n".join(texts(visit))
    assert visit.document.title == "Mozilla" and "Mozilla is a free-software community" in text
    assert not [
        noise for noise in ("[edit]", "[1]", "Retrieved", "External links") if noise in text
    ]


@pytest.mark.parametrize("line", ["Personer|alle", "Personer|Virksomheder", ""])
def test_a_category_that_petscan_would_drop_is_refused(line):
    with pytest.raises(UserError, match="with its depth"):
        dataclasses.replace(WIKIPEDIA, excluded_categories=("Sygdomme|3", line))


def test_a_reply_or_a_list_without_an_end_is_given_up(serve, monkeypatch):
    def endless(query):
        more = {"cmcontinue": query.get("cmcontinue", "") + "x"}
        return as_json({"query": {"categorymembers": []}, "continue": more})

    monkeypatch.setattr("crawler.network.wikipedia.MAX_BATCHES", 3)
    monkeypatch.setattr("crawler.network.wikipedia.MAX_REPLY_BYTES", 100_000)
    bomb = 200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 1_000_000)
    with pytest.raises(UserError, match=r"reply does not end.*members does not end"):
        titles_at(serve({"/?": lambda _: bomb, "/w/api.php?": endless}))
