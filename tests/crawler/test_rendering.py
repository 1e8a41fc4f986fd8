import os
import shutil
from importlib.util import find_spec

import pytest

from crawler.catalogue import NETDOKTOR
from crawler.visits import Outcome
from tests.crawler.sites import as_json, page, read

PROSE = "Feber er kroppens svar på en infektion og går som regel over af sig selv."
SCRIPT = '<script src="/app.js"></script>'
LINKS = "".join(f'<li><a href="/{n}">Emne {n}</a></li>' for n in range(12))
LIKES = '<div class="sharedaddy"><div class="sharing"><span>Indlæser...</span></div></div>'
SHELL = f'<nav><a href="/">Forside</a></nav><div id="app">Indlæser…</div>{SCRIPT}'


@pytest.mark.parametrize(
    ("html", "outcome"),
    [
        (SHELL, Outcome.SHELL),
        (
            f'<div id="x"></div><noscript>Du skal aktivere JavaScript.</noscript>{SCRIPT}',
            Outcome.SHELL,
        ),
        (
            f"<article><h1>{{{{page.Title}}}}</h1><p>{{{{page.Text}}}}</p></article>{SCRIPT}",
            Outcome.SHELL,
        ),
        (f'<ul>{LINKS}</ul><div class="main-content"> </div>{SCRIPT}', Outcome.SHELL),
        (
            f"<p>Regionens retningslinjer.</p><p>Henter dokumentet, vent venligst</p>{SCRIPT}",
            Outcome.SHELL,
        ),
        (f"<h1>Emner</h1><ul>{LINKS}</ul>{SCRIPT}", Outcome.NO_TEXT),
        ("<p>Loading...</p>", Outcome.NO_TEXT),
        (f"<p>{PROSE}</p><noscript>Slå JavaScript til.</noscript>{SCRIPT}", Outcome.KEPT),
        (f"<h1>Feber</h1><p>{PROSE * 3}</p><aside>Henter…</aside>{SCRIPT}", Outcome.KEPT),
        (f'<h1>Feber</h1><p>{PROSE * 3}</p><div id="content"></div>{SCRIPT}', Outcome.SHELL),
        (f"<h1>Feber</h1><p>{PROSE}</p>{LIKES}{SCRIPT}", Outcome.KEPT),
        (f"<h1>Feber</h1><p>{PROSE}</p>{LIKES}<div>Henter…</div>{SCRIPT}", Outcome.SHELL),
        (f"<h1>Feber</h1>{LIKES}{SCRIPT}", Outcome.SHELL),
        (
            f'<div class="sponsored"><h1>Feber</h1><p>{PROSE}</p><p>Henter…</p></div>{SCRIPT}',
            Outcome.SHELL,
        ),
        (f'<p>{PROSE}</p><form><input type="password"></form>', Outcome.KEPT),
        (f'<p>{PROSE}</p><svg><a xlink:href="/a"></a></svg>', Outcome.KEPT),
        (f"<p>Loading dose er 5 mg.</p>{SCRIPT}", Outcome.KEPT),
        (f"<h2>Loading</h2><p>{PROSE * 9}</p>{SCRIPT}", Outcome.KEPT),
    ],
)
def test_a_shell_is_told_from_a_short_page_and_from_a_list(html, outcome):
    assert read(NETDOKTOR, "https://netdoktor.dk/a", html).outcome is outcome


def test_without_a_browser_the_message_says_how_to_get_one(serve, meda, tmp_path):
    (tmp_path / "meda.toml").write_text(f'[crawl]\nchromium = "{tmp_path / "absent"}"')
    message = meda("crawl", "site", "--base-url", serve({"/": SHELL}).url, status=1).stderr
    assert "no text was kept (needs JavaScript: 1)" in message
    assert "set chromium under [crawl]" in message or ".[browser]" in message


def test_a_shell_is_rendered_with_the_sites_own_scripts_alone(serve, meda, corpus, stored_pages):
    if not (find_spec("playwright") and shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    other = serve({"/x": "x"})
    script = f"""
        for (const url of ["{other.url}/x", "/ud", "/intern/x"]) fetch(url).catch(() => 0);
        new Image().src = "{other.url}/x";
        new WebSocket("{other.url.replace("http", "ws")}/x");
        window.open("{other.url}/x");
        navigator.sendBeacon("{other.url}/x");
        fetch("https://www.sundhed.dk/api" + location.pathname).then(r => r.json()).then(html =>
            setTimeout(() => document.getElementById("app").innerHTML = html, 500));"""
    home = "/borger/patienthaandbogen/"
    hints = f'<link rel="preconnect" href="{other.url}"><iframe src="{other.url}/x"></iframe>'
    site = serve(
        {
            "/robots.txt": (200, {}, b"User-agent: *\nDisallow: /intern/"),
            "/app.js": (200, {"Content-Type": "text/javascript"}, script.encode()),
            "/ud": (302, {"Location": f"{other.url}/x"}, b""),
            home: SHELL + hints,
            f"/api{home}": as_json(f'<p>{PROSE}</p><nav><a href="a">A</a><a href="b">B</a></nav>'),
            f"{home}a": SHELL,
            f"/api{home}a": as_json("<p>Sår på tæer.</p>"),
            f"{home}b": '<script>location.href = "c"</script>',
            f"{home}c": page("Sendt videre.", "d"),
            f"{home}d": f"<p>Portalen drives af regionerne.</p>{SHELL}",
        }
    )
    connections = []
    other.verify_request = lambda *request: connections.append(request)
    log = meda("crawl", "sundhed", "--base-url", site.url).stderr
    assert "ERROR" not in log and "Pages rendered in Chromium: 4" in log

    assert corpus() == {home: [PROSE], f"{home}a": ["Sår på tæer."], f"{home}c": ["Sendt videre."]}
    assert "Sår på tæer." in stored_pages()[f"{home}a"]
    assert connections == [] and "/intern/x" not in site.paths()
    assert [site.paths().count(path) for path in ("/app.js", home)] == [1, 1]
    assert all(seen.headers["User-Agent"].startswith("meda/") for seen in site.seen)
