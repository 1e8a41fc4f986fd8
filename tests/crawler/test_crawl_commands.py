"""The real commands against sites on loopback."""

import gzip
import itertools
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from crawler.catalogue import SOURCES
from tests.crawler.sites import HTML, TDM_FILE, page, redirect, sitemap


def test_a_site_gives_its_articles_and_answers_and_nothing_else(serve, scrapy, corpus, tmp_path):
    other = serve({"/": page("Fremmed tekst.")})
    links = (
        "/bakteriekultur.htm /bakteriekultur.htm#top https://www.netdoktor.dk/absolut "
        "/debat/min-hemmelighed /Kultur/ /til-snak /til-fremmed /flyttet /ring /intern/a /data "
        "/stor /pakket /latin /mangler /forbudt /brevkasser/a /brevkasser/b /billede.png "
        f"mailto:a@b.dk {other.url}/"
    )
    site = serve({})
    robots = f"\ufeffUser-agent: *\nDisallow: /intern/\nSitemap: {site.url}/kort?side=1\n"
    site.pages |= {
        "/robots.txt": (200, {}, f"{robots}Sitemap: {other.url}/sitemap.xml".encode()),
        "/kort?side=1": (200, HTML, sitemap("sitemapindex", f"{site.url}/k.gz", other.url)),
        "/k.gz": (200, {}, gzip.compress(sitemap("urlset", "https://netdoktor.dk/ene", other.url))),
        "/sitemap.xml": page("Siden findes ikke."),
        "/": page("Forsidens tekst.", *links.split()),
        "/bakteriekultur.htm": page("Bakterier dyrkes."),
        "/absolut": page("Hentet fra spejlet."),
        "/ene": page("Kun i kortet."),
        "/til-snak": redirect("/debat/anden-hemmelighed"),
        "/til-fremmed": redirect(other.url),
        "/flyttet": redirect("https://netdoktor.dk/ny"),
        "/ny": page("Ny adresse."),
        "/ring": redirect("https://www.netdoktor.dk/ring"),
        "/data": (200, {"Content-Type": "image/png"}, b"PNG"),
        "/stor": page("stor " * 2000),
        "/pakket": (200, {**HTML, "Content-Encoding": "gzip"}, gzip.compress(b"a " * 9000)),
        "/latin": (200, HTML, '<meta charset="iso-8859-1"><p>Sår på øre og tæer.'.encode("latin1")),
        "/forbudt": (403, {}, b""),
        "/brevkasser/a": "<title>Min hemmelighed</title><h1>Min hemmelighed</h1>"
        "<p>Jeg har en hemmelighed?</p><h2>Svar</h2><p>Tal med lægen.</p>",
        "/brevkasser/b": page("Jeg har også en hemmelighed. Tal med lægen.", "/bagved"),
        "/bagved": page("Fundet bag et spørgsmål."),
    }
    settings = (
        '[crawl]\ncontact = "drift@example.org"\n[sources.netdoktor]\nmax_page_bytes = 5000\n'
        "[pretrain]\nnot_the_crawlers = 1\n"
    )
    (tmp_path / "meda.toml").write_text(settings)

    result = scrapy("crawl", "netdoktor", "-a", f"base_url={site.url}")

    assert corpus() == {
        "/": ["Forsidens tekst."],
        "/absolut": ["Hentet fra spejlet."],
        "/bagved": ["Fundet bag et spørgsmål."],
        "/bakteriekultur.htm": ["Bakterier dyrkes."],
        "/brevkasser/a": ["Tal med lægen."],
        "/ene": ["Kun i kortet."],
        "/latin": ["Sår på øre og tæer."],
        "/ny": ["Ny adresse."],
    }
    assert result.stdout.splitlines() == [
        "netdoktor: 8 kept, 0 unchanged, 0 retired, 13 skipped",
        "  excluded: 3",
        "  too large: 2",
        "  unsupported file type: 2",
        "  answer not told from question: 1",
        "  disallowed by robots.txt: 1",
        "  not found: 1",
        "  redirect loop: 1",
        "  redirected off the site: 1",
        "  refused by the server: 1",
    ]
    assert result.stderr == f"Crawling netdoktor at {site.url}\n"
    assert site.paths() == sorted([*site.pages, TDM_FILE, "/mangler", *["/ring"] * 4])
    assert other.seen == []
    (agent,) = {request.headers["User-Agent"] for request in site.seen}
    assert agent.startswith("meda/") and agent.endswith("drift@example.org)")
    assert all(b"hemmelig" not in file.read_bytes() for file in tmp_path.glob("meda.db*"))


def test_a_later_crawl_replaces_and_retires_but_not_in_an_outage(serve, meda, corpus, tmp_path):
    pages = {
        f"/{name}": page(f"Om {name}.") for name in ("ny", "borte", "slettet", "nede", "samme")
    }
    site = serve({**pages, "/": page("Forside.", *pages)})
    crawl = ("crawl", "netdoktor", "--base-url", site.url)
    meda(*crawl)
    assert meda(*crawl).stdout == "netdoktor: 0 kept, 6 unchanged, 0 retired, 0 skipped\n"

    del site.pages["/borte"]
    site.pages |= {"/ny": page("Rettet."), "/slettet": (410, {}, b""), "/nede": (503, {}, b"")}
    site.seen.clear()
    assert meda(*crawl).stdout == (
        "netdoktor: 1 kept, 2 unchanged, 2 retired, 1 skipped\n  server or network error: 1\n"
    )
    assert {seen.path for seen in site.seen if "If-None-Match" in seen.headers} == {"/", *pages}
    expected = {
        "/": ["Forside."],
        "/nede": ["Om nede."],
        "/ny": ["Rettet."],
        "/samme": ["Om samme."],
    }
    assert corpus() == expected

    (tmp_path / "other.toml").write_text('[sources.netdoktor]\nremove_selectors = [".reklame"]')
    site.pages["/borte"] = pages["/borte"]
    site.seen.clear()
    meda(*crawl, "--settings", "other.toml")
    assert not any("If-None-Match" in seen.headers for seen in site.seen)
    assert corpus() == {**expected, "/borte": ["Om borte."]}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_crawl_goes_on_to_the_same_corpus(serve, meda, corpus, tmp_path, stop):
    reached, released = threading.Event(), threading.Event()
    site = serve({f"/{n}": page(f"Side {n}.", f"/{n + 1}") for n in range(9)})
    site.pages |= {"/": redirect("/0"), "/9": page("Side 9.")}

    def stall(reply=site.pages["/5"]):
        reached.set()
        released.wait(30)
        return reply

    site.pages["/5"] = stall
    crawl = ("crawl", "netdoktor", "--base-url", site.url)
    command = [sys.executable, "-m", "meda", *crawl]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as first:
        assert reached.wait(30)
        assert "Another crawl of netdoktor is running" in meda(*crawl, status=1).stderr
        first.send_signal(stop)
        time.sleep(0.3)
        released.set()
        messages = first.communicate(timeout=30)[1].splitlines()[1:]
    assert first.returncode != 0
    if stop == signal.SIGINT:
        assert messages == ["Error: The crawl of netdoktor was stopped. Crawl again to go on."]

    site.seen.clear()
    assert meda(*crawl).stdout == "netdoktor: 10 kept, 0 unchanged, 0 retired, 0 skipped\n"
    assert corpus() == {f"/{n}": [f"Side {n}."] for n in range(10)}
    assert set(site.paths()) - {"/5"} == {"/6", "/7", "/8", "/9", "/robots.txt", TDM_FILE}


def test_kills_at_any_moment_lose_nothing(serve, meda, corpus, stored_pages, tmp_path):
    def reply(number):
        if next(requests) in (1, 150, 600):
            process.kill()
        return page(f"Side {number}.", *(f"/{(9 * number + n) % 700}" for n in range(1, 10)))

    requests = itertools.count(1)
    site = serve({"/": redirect("/0"), **{f"/{n}": partial(reply, n) for n in range(700)}})
    crawl = ("crawl", "site", "--base-url", site.url)
    for _ in range(3):
        process = subprocess.Popen([sys.executable, "-m", "meda", *crawl], cwd=tmp_path)
        assert process.wait(60) == -signal.SIGKILL
    assert meda(*crawl).stdout == "site: 700 kept, 0 unchanged, 0 retired, 0 skipped\n"
    assert corpus() == {f"/{n}": [f"Side {n}."] for n in range(700)}
    assert set(stored_pages()) == set(corpus())


def test_a_site_that_goes_down_ends_the_run_and_keeps_the_queue(serve, meda, corpus):
    pages = {f"/{n}": page(f"Side {n}.") for n in range(30)}

    def front_page():
        site.pages = dict.fromkeys([*pages, "/robots.txt"], (503, {}, b""))
        return page("Forside.", *pages)

    site = serve({"/": front_page})
    crawl = ("crawl", "netdoktor", "--base-url", site.url)
    assert "has stopped answering (HTTP 503)" in meda(*crawl, status=1).stderr
    site.pages = pages
    assert meda(*crawl).stdout == "netdoktor: 31 kept, 0 unchanged, 0 retired, 0 skipped\n"


def test_crawl_delay_and_retry_after_are_waited_out(serve, meda, corpus):
    replies = iter([(429, {"Retry-After": "1"}, b""), page("Travl.")])
    site = serve(
        {
            "/robots.txt": (200, {}, b"User-agent: meda\nCrawl-delay: 0.15"),
            "/": page("Forside.", "/travl", "/a", "/b"),
            "/travl": lambda: next(replies),
        }
    )
    meda("crawl", "netdoktor", "--base-url", site.url)
    pauses = [(one.path, later.at - one.at) for one, later in itertools.pairwise(site.seen)]
    assert min(seconds for _, seconds in pauses) >= 0.15
    assert next(seconds for path, seconds in pauses if path == "/travl") >= 1
    assert corpus() == {"/": ["Forside."], "/travl": ["Travl."]}


def test_a_file_of_addresses_replaces_the_start_points(serve, meda, corpus, tmp_path, database_url):
    site = serve({"/": page("Forside."), "/s%C3%A5r": page("Sår.", "/b"), "/b": page("B.")})
    lines = ["# Mine sider", "", '"www.netdoktor.dk/sår"', f"{site.url}/debat/", "ikke en adresse"]
    (tmp_path / "urls.txt").write_text("\r\n".join(lines), encoding="utf-16")
    options = ("--base-url", site.url, "--urls", "urls.txt", "--db", database_url)
    result = meda("crawl", "netdoktor", *options)
    assert result.stdout == "netdoktor: 2 kept, 0 unchanged, 0 retired, 1 skipped\n  excluded: 1\n"
    assert "left out 1" in result.stderr
    assert site.paths() == [TDM_FILE, "/b", "/robots.txt", "/s%C3%A5r"]


@pytest.mark.parametrize(
    ("pages", "cause", "requests"),
    [
        ({"/robots.txt": (500, {}, b""), "/": page("Tekst.")}, "counts as closed", 3),
        ({"/robots.txt": lambda: 1 / 0, "/": page("Tekst.")}, "counts as closed", 3),
        ({"/robots.txt": (200, {}, b"User-agent: *\nDisallow: /")}, "no page could be fetched", 1),
        ({"/": '<h1>Oversigt</h1><a href="/">Forside</a>'}, "no text was kept", 3),
        ({TDM_FILE: (503, {}, b""), "/": page("Tekst.")}, "whether the text is reserved", 4),
        ({"/robots.txt": (200, {}, b"User-agent: *\nCrawl-delay: 1e9")}, "leaves no time", 1),
        ({"/robots.txt": (429, {"Retry-After": "7200"}, b"")}, "a pause of 120 minutes", 1),
    ],
)
def test_a_crawl_without_text_fails_with_one_message(serve, scrapy, pages, cause, requests):
    site = serve(pages)
    result = scrapy("crawl", "netdoktor", "-a", f"base_url={site.url}", status=1)
    (message,) = [line for line in result.stderr.splitlines() if not line.startswith("Crawling")]
    assert message.startswith("Error: ") and cause in message
    asked = [path for path in site.paths() if path != "/sitemap.xml"]
    assert (result.stdout, len(asked)) == ("", requests)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["netdokter"], "Did you mean 'netdoktor'?"),
        (["netdoktor", "-a", "url=x"], "Did you mean 'urls'?"),
        (["netdoktor", "-a", "urls=missing.txt"], "There is no file missing.txt"),
    ],
)
def test_a_mistake_gets_one_message_before_any_request(serve, scrapy, arguments, cause):
    site = serve({})
    result = scrapy("crawl", *arguments, "-a", f"base_url={site.url}", status=1)
    (message,) = result.stderr.splitlines()
    assert cause in message
    assert site.seen == []


def test_the_clone_is_a_scrapy_project_without_consoles():
    def scrapy(*arguments):
        command = [sys.executable, "-m", "scrapy", *arguments]
        return subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)

    assert scrapy("list").split() == [*SOURCES]
    for console in ("TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED"):
        assert scrapy("settings", "--getbool", console) == "False\n"
