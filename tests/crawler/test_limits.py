"""Replies that would cost minutes or gigabytes to read."""

import gzip

import pytest
from protego import Protego

from crawler.catalogue import NETDOKTOR
from crawler.reading import pages, sitemaps
from crawler.reading.robots import robots_text
from crawler.urls.scope import MAX_HREF_CHARACTERS
from crawler.visits import Outcome
from tests.crawler.sites import page, read, sitemap

URL = "https://netdoktor.dk/a/b"


@pytest.mark.parametrize(
    ("agent", "is_meda"),
    [("meda", True), ("MeDa/0.2", True), ("meda*", True), ("med", False), ("meda-bot", False)],
)
def test_an_agent_in_robots_txt_is_known_by_its_whole_name(agent, is_meda):
    body = f"\ufeffUser-agent: {agent} # ok\rDisallow: /a\r\rUseragent *\rDisallow: /b".encode()
    robots = Protego.parse(robots_text(body))
    assert [robots.can_fetch(path, "meda") for path in ("/b", "/a")] == [is_meda, not is_meda]


def test_other_agents_in_robots_txt_share_one_copy_of_the_rules():
    body = "".join(f"User-agent: bot{number}\n" for number in range(100)).encode()
    assert set(robots_text(body).splitlines()) == {"User-agent: other"}


@pytest.mark.parametrize(("limit", "value"), [("MAX_ENTRIES", 2), ("MAX_SITEMAP_BYTES", 60)])
@pytest.mark.parametrize("body", [sitemap("urlset", *[URL] * 3), f"{URL}\r\n\n".encode() * 3])
def test_a_sitemap_past_a_limit_is_not_taken_for_whole(monkeypatch, body, limit, value):
    assert [link.url for link in read(NETDOKTOR, URL, gzip.compress(body)).links] == [URL] * 3
    monkeypatch.setattr(sitemaps, limit, value)
    assert read(NETDOKTOR, URL, gzip.compress(body)).outcome is Outcome.TOO_LARGE


def test_a_huge_link_or_base_is_not_kept_in_memory():
    huge = "/" + "x" * 100_000 + "/"
    visit = read(NETDOKTOR, URL, f'<base href="{huge}">' + page("Tekst.", huge, "næste"))
    assert visit.links[0].refusal is Outcome.TOO_LONG
    assert max(len(link.url) for link in visit.links) < 2 * MAX_HREF_CHARACTERS


@pytest.mark.parametrize(
    ("piece", "times"), [("<p>a", pages.MAX_ELEMENTS + 1), ("<h2>Svar</h2><p>Ja.</p>", 201)]
)
def test_a_page_of_countless_parts_is_skipped(piece, times):
    visit = read(NETDOKTOR, "https://netdoktor.dk/brevkasse/1", piece * times)
    assert visit.outcome is Outcome.TOO_COMPLEX


def test_a_directory_of_contacts_gives_its_text_and_no_stored_page():
    contacts = "".join(f"<footer>Skriv til n{number}@example.org</footer>" for number in range(201))
    visit = read(NETDOKTOR, URL, page("Om feber.") + contacts)
    assert visit.document and not visit.copy


@pytest.mark.parametrize(
    "body",
    [gzip.compress(page("Om feber.").encode(), mtime=0), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR ab."],
)
def test_an_archive_or_a_picture_that_is_called_html_is_no_text(body):
    assert read(NETDOKTOR, URL, body).outcome is Outcome.UNSUPPORTED
