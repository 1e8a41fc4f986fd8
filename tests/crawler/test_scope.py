import dataclasses
import re
from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.catalogue import NETDOKTOR, SOURCES
from crawler.urls.rules import begins_with
from crawler.urls.scope import Scope
from crawler.urls.starts import start_points
from crawler.visits import Link, Outcome
from meda_core.errors import UserError

HOME = "https://netdoktor.dk"


def scope(**changes):
    return Scope(dataclasses.replace(NETDOKTOR, **changes))


@pytest.mark.parametrize(
    "path",
    [
        "/debat/",
        "/Debat/traad/1",
        "/debatforum/a",
        "/sundhedsdebat.htm",
        "/%64ebat/",
        "/%2564ebat",
        "/a/../debat/",
        "/side.php?sektion=debat",
        "/forum/1",
        "/discussions/1",
        "/kultur",
        "/KULTUR/film",
        "/kultur.htm",
        "/kultur.php?a=1",
        "/tema/kultur/film",
        "/kultur-og-livsstil/film",
        "/index.php?sektion=kultur",
        "/kultur;id=1/",
        "/k%75ltur/",
        "/testdigselv/",
        "/test-dig-selv/bmi",
        "/Test_Dig_Selv.htm",
        "/test%20dig%20selv",
        "/behandlerguiden/a",
        "/behandler-guiden",
        "/nyhedsbrev.php",
        "/nyhedsbreve/",
        "/nyheder/2022/a",
        "/sundhedsnyheder/",
        "/privacy-policy",
        "/om/privacypolicy.htm",
        "/kontakt-netdoktor/",
        "/cookie-information",
        "/disclaimer.htm",
        "/sponsor-indhold/a",
        "/interactive/interactivetests/bmi.php",
        "/interactive/bmi.php",
    ],
)
def test_the_sections_that_are_not_medical_are_excluded(path):
    assert scope().link(path, HOME).refusal is Outcome.EXCLUDED


@pytest.mark.parametrize(
    "path",
    [
        "/undersoegelser/bakteriekultur.htm",
        "/bakteriekultur/urin",
        "/sygdomme/kultur-af-bakterier/",
        "/kultur-af-bakterier/",
        "/sygdomme/bakterie-kultur.htm",
        "/sygdomme/kulturchok",
        "/boern/slugte-batterier",
        "/hoerelse/gode-batterier",
        "/soeg?q=bakteriekultur",
        "/test-dit-syn",
        "/brevkasser/a",
    ],
)
def test_an_article_is_not_excluded_for_a_word_in_its_name(path):
    assert scope().link(path, HOME) == Link(HOME + path)


@pytest.mark.parametrize("host", ["debat.netdoktor.dk", "kultur.netdoktor.dk"])
def test_a_subdomain_that_names_a_section_is_never_fetched(host):
    assert scope().link(f"https://{host}/a") is None
    assert scope(hosts=(host,)).link(f"https://{host}/a").refusal is Outcome.EXCLUDED


@pytest.mark.parametrize(
    "href",
    [
        "sår",
        " ./s%c3%a5r#top ",
        "../a/%73år?utm_source=x",
        "//www.netdoktor.dk/a/sår",
        "HTTP://WWW.Netdoktor.DK:80/a/sår",
        "https://nogen@netdoktor.dk./a/sår?",
    ],
)
def test_the_spellings_of_an_address_are_one_page(href):
    assert scope().link(href, f"{HOME}/a/b") == Link(f"{HOME}/a/s%C3%A5r")


@pytest.mark.parametrize(
    "href",
    [
        "https://example.org/",
        "https://netdoktor.dk.example.org/",
        "https://netdoktor.dk@example.org/",
        "https://netdoktor.dk:8443/",
        "ftp://netdoktor.dk/",
        "file:///a",
        "javascript:void(0)",
        "http://[",
        "//:x",
    ],
)
def test_what_is_off_the_hosts_or_no_address_is_no_link(href):
    assert scope().link(href, HOME) is None


def test_a_mirror_stands_in_for_the_real_hosts_whatever_it_is_called():
    mirrored = scope(base_url="http://forum.test:8000/kopi/")
    assert start_points(mirrored) == [Link("http://forum.test:8000/kopi/")]
    assert str(mirrored.locate("https://www.netdoktor.dk/a")) == "http://forum.test:8000/kopi/a"
    assert mirrored.locate("http://forum.test:8001/a") is None


@pytest.mark.parametrize(
    ("path", "is_question", "is_private_item"),
    [
        ("/brevkasser/", True, False),
        ("/Brevkasse/index.html", True, False),
        ("/hud/spoerg-brevkassen/eksem.htm", True, True),
        ("/brevkasse.php?id=4", True, True),
        ("/debat/min-historie", False, True),
        ("/hud/eksem", False, False),
    ],
)
def test_private_pages_are_known_by_their_address(path, is_question, is_private_item):
    assert scope().is_question(HOME + path) == is_question
    assert scope().is_private_item(HOME + path) == is_private_item


def test_a_file_without_an_address_of_the_source_is_refused(tmp_path):
    (tmp_path / "urls.txt").write_text("https://example.org/a\n")
    with pytest.raises(UserError, match=r"holds no address on netdoktor\.dk"):
        start_points(scope(urls=str(tmp_path / "urls.txt")))


@pytest.mark.parametrize("name", ["hovedstaden", "nordjylland", "syddanmark", "sjaelland", "site"])
def test_a_source_without_a_listing_says_what_to_give_it(name):
    with pytest.raises(UserError, match=r"nowhere to begin.*--urls FILE"):
        start_points(Scope(SOURCES[name]))


@pytest.mark.parametrize(
    "text",
    [
        "{0}\n{1}",
        'URL,Titel\r\n"{0}",Feber\r\n\r\n{1},Sår',
        "Mine sider\nNr;Titel;Link\n1;Feber;{0}\n;;\n2;Sår;{1}",
    ],
)
def test_a_list_may_be_a_table_with_a_header(tmp_path, text):
    urls = [f"{HOME}/a,b", f"{HOME}/c"]
    (tmp_path / "urls.csv").write_text(text.format(*urls), encoding="cp1252")
    assert start_points(scope(urls=str(tmp_path / "urls.csv"))) == list(map(Link, urls))


def test_a_site_takes_its_hosts_from_its_file_of_addresses(tmp_path):
    (tmp_path / "urls.csv").write_text('url\n"http://a.test/1","Et"\nb.test/2\tTo\na.test/3 # Tre')
    site = Scope(dataclasses.replace(SOURCES["site"], urls=str(tmp_path / "urls.csv")))
    urls = [link.url for link in start_points(site)]
    assert urls == ["http://a.test/1", "https://b.test/2", "http://a.test/3"]


@pytest.mark.parametrize(
    ("path", "refusal"),
    [
        ("/Borger/patienthaandbogen/boern/feber", None),
        ("/content/cms/skema.pdf", None),
        ("/borger/min-side/", Outcome.OUTSIDE),
        ("/borger/patienthaandbogen/boern/illustrationer/foto/", Outcome.EXCLUDED),
        ("/borger/patienthaandbogen/" + "a/b/" * 4, Outcome.ENDLESS),
        ("/borger/patienthaandbogen/?" + "side=2&" * 7, Outcome.ENDLESS),
    ],
)
@pytest.mark.parametrize("mirror", [None, "http://localhost:8000/kopi"])
def test_paths_narrow_a_site(path, refusal, mirror):
    sundhed = Scope(dataclasses.replace(SOURCES["sundhed"], base_url=mirror))
    assert sundhed.link(f"https://sundhed.dk{path}").refusal is refusal


@given(st.text("ab/", max_size=6), st.text("ab/*", max_size=6), st.sampled_from(["", "$"]))
def test_a_path_pattern_means_what_its_regular_expression_does(path, pattern, end):
    assert begins_with(path, pattern + end) == bool(
        re.match(pattern.replace("*", ".*") + end, path)
    )


@given(
    st.sampled_from(["", "/", "//", HOME, "http://www.netdoktor.dk:80", "https://a.test"]),
    st.lists(st.sampled_from(["/", "/", "a", ".", "~", "-", "?", "å"]), max_size=6),
    st.sampled_from([None, "http://localhost:8000/kopi/"]),
)
def test_the_short_cut_for_plain_addresses_changes_none(start, pieces, mirror):
    href, within = start + "".join(pieces), scope(base_url=mirror)
    link, address = within.link(href, f"{HOME}/b"), within.locate(urljoin(f"{HOME}/b", href))
    assert (link and "/" + link.url.split("/", 3)[3]) == (address and address.path)
