import dataclasses
import datetime
import pickle

import pytest

from corpus.document import Document, Paragraph
from crawler.catalogue import NETDOKTOR
from crawler.frontier import Frontier
from crawler.history import is_up_to_date
from crawler.visits import Link, Outcome, Target, Validators, Visit
from db.crawl_tables import crawl_urls, crawls
from db.tables import documents


def kept(target, *links):
    document = Document(source="netdoktor", url=target.url, paragraphs=(Paragraph("Tekst."),))
    validators = Validators('"1"', None, Outcome.KEPT)
    return Visit(target, Outcome.KEPT, document, tuple(map(Link, links)), validators)


def crawl(database, source, links_of=lambda url: (), mirror=""):
    frontier = Frontier(database, source, mirror)
    frontier.begin([Link("/")])
    while window := frontier.take(200):
        frontier.commit([kept(target, *links_of(target.url)) for target in window])
    return frontier.finish()


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ({"max_depth": 2}, "7 kept, 0 unchanged, 0 retired, 8 skipped\n  beyond max depth: 8"),
        ({"max_urls": 4}, "4 kept, 0 unchanged, 0 retired, 5 skipped\n  beyond max urls: 5"),
    ],
)
def test_an_endless_site_ends_at_the_limits(database, limit, expected):
    source = dataclasses.replace(NETDOKTOR, **limit)
    summary = crawl(database, source, lambda url: ("/", f"{url}a", f"{url}b"))
    assert str(pickle.loads(pickle.dumps(summary))) == f"netdoktor: {expected}"


def calendar(url):
    day = datetime.date.fromisoformat(url[-10:]) if "=" in url else datetime.date(2020, 1, 1)
    return [f"http://x/kalender?d={day + datetime.timedelta(n)}" for n in (-30, -7, -1, 1, 7, 30)]


def filters(url):
    chosen = set(url.partition("?")[2].split("&")) - {""}
    return ["http://x/soeg?" + "&".join(sorted({*chosen, f"f={n}"})) for n in range(14)]


def growing(url):
    return [f"{url}{name}/" for name in "abc"] if "http" in url else ["http://x/mappe/"]


@pytest.mark.parametrize("links_of", [calendar, filters, growing])
def test_a_space_that_combines_a_few_parts_ends_early(database, links_of):
    summary = crawl(database, dataclasses.replace(NETDOKTOR, max_combinations=100), links_of)
    assert Outcome.COMBINED in summary.skipped and summary.kept < 1500


def test_numbered_pages_go_on_beside_an_endless_space(database):
    def links_of(url):
        if "/mappe/" in url and "side" not in url:
            return growing(url)
        number = int(url.rpartition("/")[2] or 0)
        pages = [f"http://x/mappe/side/{n}" for n in (number + 1, number + 2) if n <= 30]
        return ["http://x/mappe/", *pages]

    summary = crawl(database, dataclasses.replace(NETDOKTOR, max_combinations=100), links_of)
    with database.read() as connection:
        pages = connection.execute(documents.select().where(documents.c.url.contains("side")))
        assert len(pages.all()) == 30 and Outcome.COMBINED in summary.skipped


def test_a_visit_that_cannot_be_committed_whole_leaves_nothing(database):
    frontier = Frontier(database, NETDOKTOR, "")
    frontier.begin([Link("/")])
    broken = dataclasses.replace(kept(Target("/")), links=(Link("/a"), None))
    with pytest.raises(AttributeError):
        frontier.commit([broken])
    assert frontier.take(5) == [Target("/")]
    with database.read() as connection:
        assert connection.execute(documents.select()).all() == []


def test_a_queue_from_an_earlier_extraction_is_fetched_in_full(database):
    frontier = Frontier(database, NETDOKTOR, "")
    frontier.begin([Link("/"), Link("/a.pdf", refusal=Outcome.UNSUPPORTED)])
    with database.write() as connection:
        connection.execute(crawls.update().values(rules="of 0.1.0"))
        old = {"outcome": "not_HTML", "cached_outcome": "not_HTML", "etag": '"1"'}
        connection.execute(crawl_urls.update().values(old))
    summary = crawl(database, NETDOKTOR, lambda _: ["/a.pdf"])
    assert str(summary) == "netdoktor: 2 kept, 0 unchanged, 0 retired, 0 skipped"


def test_a_mirror_has_a_queue_of_its_own(database):
    crawl(database, NETDOKTOR, lambda _: ["/a"], mirror="http://localhost:8000")
    frontier = Frontier(database, NETDOKTOR, "")
    frontier.begin([Link("/")])
    assert frontier.take(5) == [Target("/")]


def test_a_source_is_up_to_date_after_a_whole_crawl_with_the_same_settings(database, tmp_path):
    (file := tmp_path / "urls.txt").write_text("/a")
    source = dataclasses.replace(NETDOKTOR, urls=str(file))
    assert not is_up_to_date(database, source)
    crawl(database, source)
    assert is_up_to_date(database, source)
    assert not is_up_to_date(database, dataclasses.replace(source, licence="CC0-1.0"))
    assert not is_up_to_date(database, dataclasses.replace(source, base_url="http://localhost"))
    file.write_text("/b")
    assert not is_up_to_date(database, source)

    crawl(database, source)
    frontier = Frontier(database, source, "")
    frontier.begin([])
    assert not is_up_to_date(database, source)
    frontier.commit([Visit(Target("/"), Outcome.FAILED)])
    frontier.finish()
    assert not is_up_to_date(database, source)
