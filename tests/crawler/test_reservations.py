import json

import pytest

from crawler.catalogue import NETDOKTOR
from crawler.reservations import Reservation, RobotsSignals, TdmFile
from crawler.visits import Outcome
from tests.crawler.sites import HTML, TDM_FILE, as_json, page, pdf, read

NO = "Content-Signal: search=yes,ai-train=no"


@pytest.mark.parametrize(
    ("robots", "reserved"),
    [
        (f"User-agent: *\nAllow: /\n{NO}", True),
        (f"{NO}\nUser-agent: *\nAllow: /", True),
        (f"User-agent: GPTBot\nDisallow: /\n\n{NO}", True),
        (f"User-agent: GPTBot\nUser-agent: Meda\n{NO}", True),
        (f"User-agent: GPTBot\n{NO}\nUser-agent: *\nAllow: /", False),
        (f"User-agent: *\n{NO}\nUser-agent: meda\nContent-Signal: ai-train=yes", False),
        (f"# {NO}\nContent-Signal: ai-input=no, use=reference", False),
        ("User-agent: *\nContent-Usage: train-ai=n", True),
        ("User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /ok/ train-ai=y", False),
        ("User-agent: *\nContent-Usage: /andet/ train-ai=n", False),
    ],
)
def test_signals_in_robots_txt(robots, reserved):
    assert RobotsSignals(robots).reserve("/ok/a") == reserved


def test_the_first_matching_rule_of_the_tdm_file_wins():
    values = {"/fri/": 0, "/*.pdf$": 1, "/ukendt": 2, "/S": "1", "/fri/a": 1}
    rules = [None, *({"location": k, "tdm-reservation": v} for k, v in values.items())]
    file = TdmFile(json.dumps(rules).encode())
    paths = ["/fri/a.pdf", "/a.pdf", "/a.pdf?b", "/ukendt", "/S%C3%A5r", "/s"]
    assert [path for path in paths if file.reserves(path)] == ["/a.pdf", "/S%C3%A5r"]
    assert not TdmFile(b"<html>").reserves("/")


@pytest.mark.parametrize(
    ("name", "values", "reserved"),
    [
        ("tdm-reservation", ["1"], True),
        ("tdm-reservation", ["ja"], False),
        ("x-robots-tag", ["noindex", "NoAI, noimageai"], True),
        ("x-robots-tag", ["max-snippet: 20, noai"], True),
        ("x-robots-tag", ["meda: noai"], True),
        ("x-robots-tag", ["otherbot: noai", "noimageai"], False),
        ("content-usage", ["search=y, train-ai=n"], True),
        ("content-signal", ["ai-train=yes"], False),
    ],
)
def test_signals_in_headers(name, values, reserved):
    (reservation := Reservation()).read_headers({name: values})
    assert bool(reservation) == reserved


def test_a_pdf_can_reserve_itself():
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
        'xmlns:tdm="http://www.w3.org/ns/tdmrep/"><tdm:reservation>1</tdm:reservation>'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    )
    visit = read(NETDOKTOR, "https://netdoktor.dk/a.pdf", pdf("Tekst.", xmp))
    assert visit.outcome is Outcome.RESERVED


def test_reserved_text_leaves_the_corpus_until_permission_is_recorded(
    serve, meda, corpus, stored_pages, tmp_path
):
    pages = {
        "/fil/a": page("A."),
        "/fil/meta": '<meta name="tdm-reservation" content="0">' + page("B."),
        "/fil/header": (200, {**HTML, "TDM-Reservation": "0"}, page("C.").encode()),
        "/header": (200, {**HTML, "TDM-Reservation": "1"}, page("D.").encode()),
        "/noai": '<meta name="ROBOTS" content="index, noai">' + page("E.", "/bagved"),
    }
    site = serve({**pages, "/": page("Forside.", *pages), "/bagved": page("F.")})
    crawl = ("crawl", "site", "--base-url", site.url)
    assert meda(*crawl).stdout.endswith("2 skipped\n  reserved against text mining: 2\n")

    site.pages[TDM_FILE] = as_json([{"location": "/fil/", "tdm-reservation": 1}])
    assert meda(*crawl).stdout.startswith("site: 0 kept, 4 unchanged, 1 retired, 3 skipped")
    assert set(corpus()) == set(stored_pages()) == {"/", "/bagved", "/fil/meta", "/fil/header"}

    site.pages["/robots.txt"] = (200, {}, NO.encode())
    site.seen.clear()
    assert 'permission = "who, when"' in meda(*crawl, status=1).stderr
    assert (corpus(), stored_pages(), site.paths()) == ({}, {}, ["/robots.txt", "/sitemap.xml"])

    (tmp_path / "meda.toml").write_text('[sources.site]\npermission = "The publisher, May 2026"')
    assert meda(*crawl).stdout == "site: 7 kept, 0 unchanged, 0 retired, 0 skipped\n"
