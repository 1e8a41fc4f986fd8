import html
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from urllib.parse import urljoin

import pytest
import requests
import uvicorn
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from corpus.cleaning import clean
from corpus.document import document_id, utc_now
from corpus.export.folder import export
from corpus.search import phrases_of
from corpus.search_index import catch_up
from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import ExportSettings, Format
from db.crawl_tables import crawl_urls, crawls
from db.database import Database
from meda.web import server, site
from meda.web.app import create_app
from meda.web.marking import abridged, differences, highlights
from meda.web.outputs import find_outputs, render_card
from tests.builders import document, store, words

TOKEN = "0123456789abcdef"
SETTINGS = CleanSettings(language="any")
LONG = " ".join(words(40, 0))
NASTY = "<script>alert(1)</script><img src=x onerror=alert(1)>\"'"
A, B = document_id("kilde", "https://x.dk/a"), document_id(NASTY, f"javascript:{NASTY}")


class Visitor:
    def __init__(self, address):
        self.address = address

    def request(self, path, method="GET", token=TOKEN, headers=None, **query):
        query |= {} if "token=" in path else {"token": token}
        url = urljoin(self.address, path)
        return requests.request(method, url, params=query, headers=headers, timeout=60)

    def page(self, path, method="GET", **query):
        response = self.request(path, method, **query)
        assert response.status_code == 200, response.text
        return LexborHTMLParser(response.text)

    def press(self, page, text):
        [form] = [form for form in page.css("form[method=post]") if form.text() == text]
        return self.page(form.attrs["action"], "POST")

    def pages(self, path, **query):
        yield (page := self.page(path, **query))
        while link := page.css_first("a[rel=next]"):
            yield (page := self.page(link.attrs["href"]))


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


@contextmanager
def serving(database_url, folder):
    with server.listen("127.0.0.1", 0) as listener:
        app = create_app(site.Site(database_url, [folder], TOKEN))
        running = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            yield Visitor(server.address(listener, TOKEN))
        finally:
            running.should_exit = True
            thread.join()


def fill(database, folder):
    nasty = dict.fromkeys(("source", "title", "department", "licence"), NASTY)
    store(
        database,
        document("https://x.dk/a", f"{LONG} altid", "Tag 0,5 mg Warfarin.", title="Side A"),
        document(
            f"javascript:{NASTY}",
            f"Om warfarin {' '.join(words(50, 1))} <img src=x>",
            LONG,
            **nasty,
        ),
    )
    clean(database, SETTINGS, 1)
    catch_up(database)
    export(database, folder / "text", ExportSettings(format=Format.JSONL))
    site_of = {"source": NASTY, "mirror": ""}
    crawl = dict(rules="", start="", started_at=utc_now(), succeeded=False, stored=0, retired=0)  # noqa: C408
    outcomes = ["kept", None, "server_or_network_error", "answer_not_told_from_question"]
    rows = [
        site_of | {"id": n, "url": f"{NASTY}{n}", "role": "page", "depth": 0, "outcome": outcome}
        for n, outcome in enumerate(outcomes)
    ]
    rows.append(rows[0] | {"id": 9, "role": "sitemap", "outcome": "not_found"})
    with database.write() as connection:
        connection.execute(crawls.insert(), site_of | crawl)
        connection.execute(crawl_urls.insert(), rows)


@pytest.fixture
def visitor(database, database_url, tmp_path):
    fill(database, tmp_path)
    with serving(database_url, tmp_path) as started:
        while not started.page("/outputs").css("td"):
            time.sleep(0.05)
        yield started


on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def test_every_link_works_needs_the_token_and_keeps_text_as_text(visitor):
    visitor.request(f"/documents/{B}/exclude", "POST")
    seen, waiting = set(), [f"/?token={TOKEN}", f"/search?q=warfarin&dropped=1&token={TOKEN}"]
    for turn in range(2):
        pending = list(waiting)
        while pending:
            if (turn, link := pending.pop().split("#")[0]) in seen or not link.startswith("/"):
                continue
            seen.add((turn, link))
            response = visitor.request(link)
            assert response.status_code == 200
            assert not response.cookies
            assert "default-src 'none'" in response.headers["Content-Security-Policy"]
            assert visitor.request(link.replace(TOKEN, TOKEN[:-1])).status_code == 403
            page = LexborHTMLParser(response.text)
            assert not page.css("img, script:not([src]), [style], [href^=javascript]")
            pending += map(html.unescape, re.findall(r'(?:href|src)="([^"]*)"', response.text))
        visitor.request(f"/documents/{B}/undo", "POST")
    kinds = {re.split("[/?]", link)[1] for _, link in seen}
    assert kinds == {"", "search", "review", "outputs", "documents", "dropped", "crawls", "static"}


@on_sqlite
def test_nothing_answers_without_the_token_or_changes_for_another_page(visitor):
    exclude = f"/documents/{A}/exclude"
    for path in ("/", "/docs", "/openapi.json", "/static/style.css", "/nowhere", exclude):
        for method in ("GET", "POST", "OPTIONS"):
            for token in (None, "", "æ"):
                assert visitor.request(path, method, token).status_code == 403
    for headers in (
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert visitor.request(exclude, "POST", headers=headers).status_code == 403
    assert visitor.request(exclude).status_code == 405
    assert not visitor.page("/review").css("form[method=post]")
    own = {"Origin": visitor.address.split("/?")[0]}
    assert visitor.request(exclude, "POST", headers=own).status_code == 200


def test_wrong_addresses_get_a_page(visitor):
    for path, status in {
        "/documents/1": 404,
        f"/documents/{2**63}": 400,
        f"/documents/{A}?at={2**40}": 400,
        f"/documents/{A}?at=999": 200,
        "/documents?source=%00": 400,
        "/dropped?source=kilde&reason=kept": 404,
        "/search?q=%00%22*&source=x": 200,
        f"/search?q=a&start={2**63 - 1}": 200,
        "/outputs/text": 404,
        "/static/%2e%2e/app.py": 404,
        "/openapi.json": 404,
    }.items():
        response = visitor.request(path)
        assert (path, response.status_code, "<nav" in response.text) == (path, status, True)
    assert visitor.request("/documents/1/exclude", "POST").status_code == 409
    hidden = visitor.page("/crawls/1", outcome="answer_not_told_from_question")
    assert texts(hidden, "main li") == ["No address is recorded for this."]


def test_overview_search_and_review(visitor):
    overview = visitor.page("/")
    assert texts(overview, "tfoot td")[:3] == ["2", "3", "1"]
    assert texts(overview, ".key a") == ["near-duplicate 1", "server or network error 1"]
    assert texts(overview, ".measure > .number") == ["50.0%", "0.0%", "75%"]
    assert texts(visitor.page("/search", q="WARFARIN"), "mark") == ["Warfarin", "warfarin"]
    assert texts(visitor.page("/search", q='"0,5 mg"', source="kilde"), "mark") == ["0,5 mg"]
    assert texts(visitor.page("/search", q="warfarin", source=NASTY), "mark") == ["warfarin"]

    page = visitor.page(f"/documents/{B}")
    assert (texts(page, "h1"), texts(page, ".theirs mark")) == ([NASTY], ["altid"])
    page = visitor.press(page, "Restore")
    assert texts(visitor.page("/"), "tfoot td")[:3] == ["2", "4", "0"]
    visitor.press(page, "Undo")
    visitor.press(visitor.page(f"/documents/{A}"), "Exclude this document")
    assert texts(visitor.page("/"), "tfoot td")[:3] == ["1", "2", "2"]
    assert texts(visitor.page("/search", q=LONG), ".origin a") == [NASTY]
    listed = visitor.page("/review")
    assert texts(listed, ".origin a") == ["Side A"]
    assert not visitor.press(listed, "Undo").css(".origin")
    assert texts(visitor.page("/"), "tfoot td")[:3] == ["2", "3", "1"]


def test_paging_shows_everything_once(visitor, database, monkeypatch):
    lines = [f"Linje {n}" for n in range(230)]
    store(database, document("stor", *lines, *[LONG] * 30, "ord " * 1500, source="mange"))
    store(database, *(document(str(n), f"Nr. {n}", LONG, source="mange") for n in range(30)))
    clean(database, SETTINGS, 1)
    catch_up(database)

    def every(selector, path, **query):
        return [text for page in visitor.pages(path, **query) for text in texts(page, selector)]

    monkeypatch.setattr("corpus.search.FIRST_STRETCH", 16)
    for seconds in (60, -1):
        monkeypatch.setattr("corpus.search.BRIEF_SECONDS", seconds)
        assert every("li .text", "/search", q="linje") == lines
        notices = texts(visitor.page("/search", q="229"), ".notice, .empty")
        assert ["is slow" in text for text in notices] == [True] * (seconds < 0)
    assert len(set(every(".origin a", "/documents", source="mange"))) == 31
    names = every(".origin a", "/dropped", source="mange", reason="near_duplicate")
    assert sorted(names) == sorted([*map(str, range(30)), *["stor"] * 30])
    path = f"/documents/{document_id('mange', 'stor')}"
    assert every("article > div > .text", path)[:230] == lines
    assert texts(visitor.page(path, at=260, whole=1), ".text") == [("ord " * 1500).strip()]


@on_sqlite
def test_long_duplicates_show_their_differences_and_no_others(visitor, database):
    long = " ".join(words(1500, 7))
    store(database, document("1", f"Nu {long} altid"), document("2", f"{long} gerne"))
    clean(database, SETTINGS, 1)
    page = visitor.page("/dropped", source="kilde", reason="near_duplicate")
    assert sorted(texts(page, "mark")) == ["Nu", "altid", "gerne"]
    assert all(len(text) < 1000 for text in texts(page, ".text"))
    assert "Show the whole paragraph" in texts(page, "a")
    assert abridged([("tag 25 mg", True)], 5) == [("tag", True), (" …", False)]


def test_an_excluded_survivor_is_not_called_kept(visitor):
    page = visitor.press(visitor.page(f"/documents/{B}"), "Restore")
    assert texts(page, ".theirs small") == ["Kept in kilde: Side A"]
    visitor.request(f"/documents/{A}/exclude", "POST")
    page = visitor.page(f"/documents/{B}")
    assert texts(page, ".theirs small") == ["Since excluded from kilde: Side A"]


def test_it_starts_before_the_corpus_and_says_that_the_index_is_not_ready(
    database_url, tmp_path, monkeypatch
):
    allowed = threading.Event()
    monkeypatch.setattr(site, "catch_up", lambda opened: allowed.wait(60) and catch_up(opened))
    with serving(database_url, tmp_path) as visitor:
        assert texts(visitor.page("/"), "h1") == ["No corpus yet"]
        assert not list(tmp_path.iterdir())
        with Database(database_url) as database:
            assert "No text yet" in visitor.page("/").text()
            store(database, document("a", "Ny tekst"))
        assert "being built" in visitor.page("/search", q="ny").text()
        allowed.set()
        while (page := visitor.page("/search", q="ny")).css(".notice"):
            time.sleep(0.05)
        assert texts(page, "mark") == ["Ny"]


def test_cards_show_nothing_from_elsewhere(tmp_path):
    root, secret = tmp_path / "root", tmp_path / "secret"
    card = "---\ntags: x\n---\n# Kort\n<b>x</b> [a](javascript:1) ![b](http://x.invalid/b.png) "
    for folder in (root / "a/run", root / "linked", root / "1/2/3/4/5", root / ".hidden", secret):
        folder.mkdir(parents=True)
        (folder / "run.json").write_text('{"format_version": 1}')
        (folder / "README.md").write_text(f"{card}![c](../../../secret/loss.png) ![d](loss.png)")
        (folder / "loss.png").write_bytes(b"plot")
    (root / "a/run/results.json").write_text(json.dumps({"test": {"accuracy": 0.5}}))
    (root / "a/manifest.json").write_text("[")
    os.mkfifo(root / "run.json")
    (root / "link").symlink_to(secret)
    (root / "linked/README.md").unlink()
    (root / "linked/README.md").symlink_to(secret / "README.md")
    found = {output.name: output for output in find_outputs([root])}
    assert set(found) == {"root/a/run", "root/linked"}
    assert render_card(found["root/linked"]) is None
    run = found["root/a/run"]
    page = LexborHTMLParser(render_card(run))
    assert (run.gist, texts(page, "h1, h2, b, a")) == ("test accuracy 0.500", ["Kort"])
    assert [image.attrs["src"] for image in page.css("img")] == ["data:image/png;base64,cGxvdA=="]
    shutil.rmtree(run.folder)
    run.folder.symlink_to(secret)
    assert render_card(run) is None


@given(*[st.lists(st.sampled_from(["tag", "5", "mg", "ikke"]), min_size=1).map(" ".join)] * 2)
def test_what_is_not_marked_is_the_same_in_both(first, second):
    sides = differences(first, second)
    assert ["".join(text for text, _ in side) for side in sides] == [first, second]
    ours, theirs = ("".join(text for text, marked in side if not marked) for side in sides)
    assert ours.split() == theirs.split()


def test_a_word_that_grows_without_its_case_is_highlighted():
    pieces = highlights("Fra İzmir til Gießen.", phrases_of("İzmir giessen"))
    assert [text for text, is_marked in pieces if is_marked] == ["İzmir", "Gießen"]


def test_highlights_are_what_the_search_finds():
    text = f"{'fyld ' * 500}Straße: 0,5 mg, 5 mg ACE-hæmmer, sål sal ace. {'fyld ' * 500}"
    pieces = highlights(text, phrases_of('"5 mg" STRASSE sal ace-hæmmer hæmmer'))
    assert [piece for piece, marked in pieces if marked] == ["Straße", "5 mg", "ACE-hæmmer", "sal"]
    assert pieces[0][0].startswith("… fyld") and pieces[-1][0].endswith("fyld …")


def test_the_command_prints_its_address_and_logs_no_token(meda, tmp_path, monkeypatch):
    command = [sys.executable, "-m", "meda", "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        try:
            address = process.stdout.readline().strip()
            assert requests.get(address, timeout=60).status_code == 200
        finally:
            process.send_signal(signal.SIGINT)
        out, log = process.communicate(timeout=60)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{48}", address)
    assert (process.returncode, out, address[-48:] in log) == (0, "", False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is taken" in meda("serve", "--port", taken.getsockname()[1], status=1).stderr
    monkeypatch.setenv("MEDA_TOKEN", "kort")
    with pytest.raises(server.UserError, match="at least 16"):
        server.choose_token()


@on_sqlite
def test_in_chromium_by_keyboard(visitor):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": 360, "height": 700})
        trouble, asked = [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda message: trouble.append(message))
        page.on("request", lambda request: asked.append(request.url))

        def press(name):
            for _ in range(30):
                page.keyboard.press("Tab")
                if page.locator(":focus").all_inner_texts() == [name]:
                    with page.expect_navigation():
                        page.keyboard.press("Enter")
                    assert page.evaluate("document.documentElement.scrollWidth") <= 360
                    return
            pytest.fail(f"Tab does not reach {name}")

        page.goto(visitor.address)
        press("Skip to the content")
        with page.expect_navigation():
            page.keyboard.type("/warfarin\n")
        expect(page.locator("mark")).to_have_count(2)
        press(NASTY)
        press("Restore")
        press("Review")
        expect(page.locator(".badge")).to_have_text("restored")
        press("Overview")
        assert not trouble
        assert all(url.startswith(visitor.address.split("?")[0]) for url in asked)
