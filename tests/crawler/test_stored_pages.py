"""What is stored of a page, `meda reextract` and `meda check`."""

import dataclasses

import pytest

from corpus.document import document_id
from corpus.masking import mask
from crawler.catalogue import NETDOKTOR
from crawler.frontier import Frontier
from crawler.reading.copies import html_of
from crawler.reextraction import extract_again
from crawler.visits import Link, Outcome
from db.removal_tables import removals
from meda_core.errors import UserError
from tests.builders import stored
from tests.crawler.sites import page, read

URL = "https://netdoktor.dk/feber"
PROSE = "Feber er kroppens svar på en infektion og går som regel over af sig selv."


def copy_of(extra, url=URL):
    return read(NETDOKTOR, url, f"<main><p>{PROSE}</p></main>{extra}").copy


@pytest.mark.parametrize(
    "extra",
    [
        "<footer>Tlf. 70&nbsp;21&nbsp;34&nbsp;56, hemmelig&#64;example.org</footer>",
        '<footer><a href="mailto:hemmelig%40example.org">Skriv</a><a href="tel:70213456"></a>',
        '<meta name="author" content="hemmelig@example.org"><!-- hemmelig note -->',
        '<img alt="Ring 70 21 34 56" data-id="010203-4567">',
        '<script>user = "hemmelig"</script>',
    ],
)
def test_a_contact_outside_the_text_is_masked_in_the_stored_page(extra):
    html = html_of(copy_of(extra))
    assert PROSE in html and mask(html) == html
    assert "hemmelig" not in html and "56" not in html


@pytest.mark.parametrize(
    "html",
    [
        f"<main><p>{PROSE} Ring på tlf. 70 21 34 56.</p></main>",
        f"<main><p>{PROSE}</p><table><tr><th>Afsnit<th>Telefon<tr><td>A<td>20 30 40 50</table>",
        f"<main><p>{PROSE}</p></main><footer>hemmelig<span>@</span>example.org</footer>",
        f"<main><p>{PROSE}</p><p>Varenummer <b>70213456</b></p></main>",
        f'<main><p>{PROSE}</p></main><div id="comments">Min søn har haft feber længe.</div>',
        f'<main><p>{PROSE}</p></main><a href="/debat/min-soens-feber">Min søn</a>',
        "<p>Kære læge</p><p>Min søn har feber.</p><h2>Svar</h2><p>Giv ham væske.</p>",
    ],
)
def test_a_page_that_cannot_be_stored_safely_is_not_stored(html):
    visit = read(NETDOKTOR, URL, html)
    assert (visit.outcome, visit.copy) == (Outcome.KEPT, None)


def crawl(database, pages):
    frontier = Frontier(database, NETDOKTOR, "")
    frontier.begin(map(Link, pages))
    frontier.commit([read(NETDOKTOR, t.url, pages[t.url]) for t in frontier.take(9)])
    return frontier.finish()


def test_text_is_extracted_again_under_new_settings(database):
    with pytest.raises(UserError, match="no stored page"):
        extract_again(database, NETDOKTOR)
    offer = '</p><p class="x">Køb et termometer i dag.'
    crawl(database, {URL: page(PROSE + offer), f"{URL}2": page(PROSE), f"{URL}-sport": page(PROSE)})
    # The stored page of a document that has changed must not bring the old text back.
    crawl(
        database,
        {
            URL: page(PROSE + offer),
            f"{URL}2": page("Skriv til a@example.org."),
            f"{URL}-sport": page(PROSE),
        },
    )

    source = dataclasses.replace(NETDOKTOR, remove_selectors=(".x",), excluded_words=("sport",))
    assert str(extract_again(database, source)).splitlines() == [
        "netdoktor: 1 kept, 0 unchanged, 1 retired, 1 skipped",
        "  excluded: 1",
        "  1 without a stored page need a crawl to be read again",
    ]
    live = [row[:2] for row in stored(database, "text", "retired_at") if row[2] is None]
    assert live == [(URL, PROSE), (f"{URL}2", "Skriv til [EMAIL].")]
    with pytest.raises(UserError, match="gave no text"):
        extract_again(database, dataclasses.replace(source, remove_selectors=("p",)))


def test_a_removed_document_is_not_queued_again(database):
    with database.write() as connection:
        connection.execute(
            removals.insert().values(id=document_id("netdoktor", URL), source="netdoktor")
        )
    assert crawl(database, {URL: None, f"{URL}2": page(PROSE)}).skipped == {Outcome.REMOVED: 1}


def test_a_check_shows_a_few_pages_and_stores_nothing(serve, meda, tmp_path):
    pages = {f"/{n}": page(f"{PROSE} Skriv til a@example.org.") for n in range(50)}
    site = serve({**pages, "/": page("", *pages, "/debat/")})
    lines = meda("check", "netdoktor", "--base-url", site.url).stdout.splitlines()
    assert lines[:2] == [f"no text: {site.url}/", "  links: 51"]
    assert lines.count(f"  | {PROSE} Skriv til [EMAIL].") == 5
    assert lines[-3:] == [
        "netdoktor: 5 would be kept of 6 visited, and 45 more addresses were found. "
        "Nothing was stored.",
        "  excluded: 1",
        "  no text: 1",
    ]

    site.pages = {"/": page("")}
    result = meda("check", "netdoktor", "--base-url", site.url, status=1)
    assert result.stdout == f"no text: {site.url}/\n" and "no text was kept" in result.stderr

    site.pages["/robots.txt"] = (200, {}, b"User-agent: *\nCrawl-delay: 30")
    result = meda("check", "netdoktor", "--base-url", site.url, "--seconds", 1, status=1)
    assert "the time ran out" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_check_tries_the_front_page_before_lists_that_may_be_gone(serve, meda):
    site = serve({"/": page("", "/Medicin/Praeparater/1"), "/Medicin/Praeparater/1": page(PROSE)})
    assert PROSE in meda("check", "medicin", "--base-url", site.url).stdout
