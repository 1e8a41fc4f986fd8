import dataclasses
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import pytest

from crawler.catalogue import NETDOKTOR, SOURCES
from crawler.config import CrawlSettings, load_crawl_settings
from crawler.network.pacing import least_delay_seconds, retry_after_seconds
from crawler.sources import Source
from meda_core.errors import UserError


def test_the_file_overrides_single_fields_and_its_paths_start_beside_it(tmp_path):
    (path := tmp_path / "meda.toml").write_text(
        '[crawl]\nsources = ["netdoktor"]\ndelay_seconds = 2\n'
        '[sources.netdoktor]\nurls = "urls.txt"\nexcluded_sections = ["sport"]\n'
    )
    changes = {"urls": str(tmp_path / "urls.txt"), "excluded_sections": ("sport",)}
    assert load_crawl_settings(path) == (
        CrawlSettings(sources=("netdoktor",), delay_seconds=2),
        SOURCES | {"netdoktor": dataclasses.replace(NETDOKTOR, **changes)},
    )


def test_the_contact_is_the_files_or_else_the_environments(tmp_path, monkeypatch):
    monkeypatch.setenv("MEDA_CONTACT", "a@example.org")
    for text, contact in [("", "a"), ('[crawl]\ncontact = "b@example.org"', "b")]:
        (tmp_path / "meda.toml").write_text(text)
        settings, _ = load_crawl_settings(tmp_path / "meda.toml")
        assert settings.user_agent.endswith(f"; {contact}@example.org)")


def test_no_settings_file_is_needed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_crawl_settings(None) == (CrawlSettings(), SOURCES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[crawl]\ndelay = 1", "'delay' is not known"),
        ("[crawl]\ndelay_seconds = nan", "from 0 to 3600"),
        ('[crawl]\ncontact = "a\\nb"', "one line"),
        ('[crawl]\nsources = ["netdokter"]', "Did you mean 'netdoktor'"),
        ('sources = ["netdoktor"]', "list the sources to crawl under"),
        ("[sources.ukendt]", "'ukendt' is not known"),
        ('[sources.netdokter]\nbase_url = "http://localhost"', "Did you mean 'netdoktor'"),
        ('[sources.sundhed]\npaths = ["borger/"]', "must begin with /"),
        ('[sources.sundhed]\nrender = "yes"', "'yes' is not known"),
        ('[sources.wikipedia]\nlanguage = "da.example.org/"', "a code such as"),
        ('[sources.netdoktor]\nname = "a"', "cannot be renamed"),
        ("[sources.netdoktor]\nhosts = 3", "Expected `str`.*hosts"),
        ('[sources.netdoktor]\nhosts = ["https://a.test"]', "Give the name alone"),
        ('[sources.netdoktor]\nbase_url = "localhost:8000"', "must look like http://"),
        ('[sources.netdoktor]\nbase_url = ""', "must look like http://"),
        ('[sources.netdoktor]\nexcluded_words = [""]', "holds no word"),
        ('[sources.netdoktor]\nremove_selectors = ["div["]', "not a CSS selector"),
    ],
)
def test_a_bad_setting_names_its_cause(tmp_path, text, cause):
    (tmp_path / "meda.toml").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_crawl_settings(tmp_path / "meda.toml")


@pytest.mark.parametrize(
    ("origin", "setting", "seconds"),
    [
        ("https://netdoktor.dk", None, 1),
        ("http://127.0.0.1.example.org", None, 1),
        ("http://127.0.0.1:8000", None, 0),
        ("http://localhost:8000", None, 0),
        ("http://[::1]:8000", 0.5, 0.5),
    ],
)
def test_only_loopback_goes_without_a_delay_by_default(origin, setting, seconds):
    assert least_delay_seconds(CrawlSettings(delay_seconds=setting), origin) == seconds


def test_retry_after_is_seconds_or_a_date():
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=90), usegmt=True)
    headers = ["120", soon, "Mon, 01 Jan 2001 00:00:00 GMT", "snart", "-1", ""]
    assert list(map(retry_after_seconds, headers)) == [120, pytest.approx(90, abs=5), 0, 0, 0, 0]


def test_settings_and_history_load_without_scrapy():
    code = "import sys, crawler.config, crawler.history; sys.exit('scrapy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_setting_is_documented():
    docs = Path(__file__).parents[2] / "docs"
    page = "".join((docs / name).read_text("utf-8") for name in ("crawling.md", "sources.md"))
    names = [field.name for kind in (CrawlSettings, Source) for field in dataclasses.fields(kind)]
    assert [name for name in names if f"`{name}`" not in page] == ["name"]
