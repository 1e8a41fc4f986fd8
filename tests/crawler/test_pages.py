"""What is taken from a reply, and above all what is not."""

import dataclasses
import gzip

import pytest

from crawler.catalogue import NETDOKTOR
from crawler.reading.sitemaps import read_sitemap
from crawler.spider import guarded
from crawler.visits import Link, Outcome, Role, Target
from tests.crawler.sites import read, texts

HOME = "https://netdoktor.dk"
STORY = "Min datter har haft udslæt på begge arme siden påske."
QUESTION = f"<p>{STORY} Hvad kan det være?</p>"
FOLLOW_UP = "<p>Nu er udslættet også på ryggen.</p>"
ADVICE = ["Det lyder som eksem.", "Smør med fed creme."]
ANSWER = "".join(f"<p>{text}</p>" for text in ADVICE)
LABELLED = f"{QUESTION}<h2>Svar</h2>{ANSWER}"
ARTICLE = "Eksem er en betændelse i huden, som giver kløe og rødme."


def visit(main, path="/brevkasser/udslaet", source=NETDOKTOR):
    html = f"<title>Udslæt hos datter</title><main><h1>Udslæt hos datter</h1>{main}</main>"
    return read(source, HOME + path, html)


@pytest.mark.parametrize(
    "main",
    [
        LABELLED,
        f"{QUESTION}<h3>Lægens svar:</h3><hr>{ANSWER}",
        f"{QUESTION}<p>Svar:</p>{ANSWER}",
        f"<p>Spørgsmål: {STORY}</p><p>Svar: {ADVICE[0]}</p><p>{ADVICE[1]}</p>",
        f"{QUESTION}<h2>Svar fra vagten, speciallæge i hudsygdomme</h2>{ANSWER}",
        f"{QUESTION}<h2>Svar</h2><p>Besvaret 3. maj 2019</p><p>Kære bekymrede</p>{ANSWER}",
        f'<div class="answer"><p><em>Armene klør om natten.</em></p>{ANSWER}</div>',
        f"{LABELLED}<p>God bedring, bekymrede mor</p>",
        f"{QUESTION}<p><strong>Svar:</strong> {ADVICE[0]}</p><p>{ADVICE[1]}</p>",
        f"<p><b>Spørgsmål:</b> {STORY}<br><b>Svar</b>: {ADVICE[0]}<br>{ADVICE[1]}</p>",
        f"<dl><dt>Spørgsmål</dt><dd>{STORY}</dd><dt>Svar</dt><dd>{ANSWER}</dd></dl>",
        f'<div class="question">{QUESTION}</div><div class="answer">{ANSWER}</div>',
        f'<div id="expertAnswer">{ANSWER}</div><div id="spoergsmaal">{QUESTION}</div>',
        f'<div class="question">{QUESTION}<div itemprop="acceptedAnswer">{ANSWER}</div></div>',
        f'<div class="question-answer">{LABELLED}</div>',
        f'<div class="svar">{LABELLED}</div>',
        f'{QUESTION}<p><b>Svar:</b> positiv for birk</p><div class="qa__answer">{ANSWER}</div>',
        f'{QUESTION}<div class="answer"><h2 class="answer-title">Svar</h2>{ANSWER}</div>',
    ],
)
def test_the_answer_is_found_by_its_name_or_label_and_has_no_title(main):
    result = visit(main)
    assert (result.document.title, texts(result)) == ("", ADVICE)


@pytest.mark.parametrize(
    "rest",
    [
        f"<h2>Nyt spørgsmål</h2>{FOLLOW_UP}",
        f"<h4>Relaterede spørgsmål</h4>{FOLLOW_UP}",
        f"<h4>Kommentarer</h4><p><b>Svar</b></p>{FOLLOW_UP}",
        f"<p><b>Opfølgning</b></p>{FOLLOW_UP}",
        "<p>Spørgsmål: Nu er udslættet også på ryggen.</p>",
        f'<div class="follow-up-question">{FOLLOW_UP}</div>',
        f'<div class="comments"><div class="answer">{FOLLOW_UP}</div></div>',
        f"<p>Tak for svaret.</p>{FOLLOW_UP}",
        f"<p>Hej igen</p>{FOLLOW_UP}",
        f"<p>Med venlig hilsen</p>{FOLLOW_UP}",
        f"<hr>{FOLLOW_UP}",
        f'<ul><li><a href="/brevkasser/ryg">Udslæt på ryggen</a></li></ul>{FOLLOW_UP}',
        f'<h3><a href="/brevkasser/ryg">Udslæt på ryggen</a></h3>{FOLLOW_UP}',
        f'{FOLLOW_UP}<a href="/brevkasser/ryg">Læs svaret</a>',
        "<blockquote>Armene klør om natten</blockquote>",
        f"<p><em>{STORY}</em></p>",
        "<p>Udslæt hos datter</p>",
        "<p>Når det er »siden påske«, er det kronisk.</p>",
        '<p>Du skriver: "hun kradser sig til blods".</p>',
        f"<p>Du skriver:</p>{FOLLOW_UP}",
    ],
)
@pytest.mark.parametrize(
    "form", [LABELLED + "{}", f'{QUESTION}<div class="svar">{ANSWER}{{}}</div>']
)
def test_no_reader_is_heard_after_or_inside_the_answer(form, rest):
    assert texts(visit(form.format(rest))) == ADVICE


@pytest.mark.parametrize(
    "main",
    [
        f"{QUESTION}<section><h2>Svar</h2>{ANSWER}</section>{FOLLOW_UP}",
        f'{QUESTION}<div class="answers"><div class="answer">{ANSWER}</div>{FOLLOW_UP}</div>',
        f"{LABELLED}<h2>Udslæt på ryggen</h2>{FOLLOW_UP}",
    ],
)
def test_an_answer_ends_with_its_element_or_section(main):
    assert texts(visit(main)) == ADVICE


def test_a_second_question_is_left_out_and_its_answer_kept():
    main = f"{LABELLED}<h2>Spørgsmål 2</h2>{FOLLOW_UP}<h2>Svar</h2><p>Gå til lægen.</p>"
    assert texts(visit(main)) == [*ADVICE, "Gå til lægen."]


def test_an_answer_keeps_its_own_headings_lists_and_tables():
    more = "<h3>Behandling</h3><ul><li>Undgå sæbe</li></ul><table><tr><td>Creme<td>2 g</table>"
    assert texts(visit(LABELLED + more)) == [*ADVICE, "Behandling", "Undgå sæbe", "Creme | 2 g"]


@pytest.mark.parametrize(
    ("greeting", "kept"),
    [
        ("Kære bekymrede mor", []),
        ("Kære mor på 34. Rolig nu.", ["Rolig nu."]),
        ("Kære spørger. Rolig nu.", ["Kære spørger. Rolig nu."]),
    ],
)
def test_a_greeting_that_names_the_reader_is_left_out(greeting, kept):
    assert texts(visit(f"{QUESTION}<h2>Svar</h2><p>{greeting}</p>{ANSWER}")) == [*kept, *ADVICE]


@pytest.mark.parametrize(
    "main",
    [
        QUESTION + ANSWER,
        f"<h2>Spørgsmål og svar</h2>{QUESTION}{ANSWER}",
        f"<h2>Lægens svar</h2>{QUESTION}{ANSWER}",
        f'<div class="answer">{QUESTION}{ANSWER}</div>',
        f'<div class="answered forsvar has-answer">{FOLLOW_UP}{ANSWER}</div>',
        f"{QUESTION}<p>Svar: positiv for birk</p>{ANSWER}",
        f"{QUESTION}<p><b>Svar:</b> positiv for birk</p><p>Jeg er meget bange.</p>",
        f"{QUESTION}<p><b>Svar på priktest:</b> birk</p>{ANSWER}",
        f"{QUESTION}<p><b>Svar:</b> positiv for birk</p><h2>Svar</h2>{ANSWER}",
        f"{LABELLED}{FOLLOW_UP}<h2>Svar</h2><p>Gå til lægen.</p>",
        f"{LABELLED}{FOLLOW_UP}<p>Skal jeg være bekymret?</p>",
        f'<div class="question">{QUESTION}</div><div class="answer"></div>{FOLLOW_UP}',
        f"{QUESTION}<p>\ufdd1 {STORY}</p>",
    ],
)
def test_a_page_in_doubt_is_dropped_and_its_links_followed(main):
    result = visit(f'{main}<nav><a href="/eksem">Eksem</a></nav>')
    assert (result.outcome, result.document) == (Outcome.NO_ANSWER, None)
    assert result.links == (Link(f"{HOME}/eksem"),)


def test_a_selector_names_an_answer_that_has_no_usual_name():
    source = dataclasses.replace(NETDOKTOR, answer_selectors=("div.blaa",))
    assert texts(visit(f'{QUESTION}<div class="blaa">{ANSWER}</div>', source=source)) == ADVICE


@pytest.mark.parametrize(
    "main",
    [
        f"<p>Kære læge</p>{LABELLED}",
        f"<h2>Spørgsmål</h2>{LABELLED}",
        f'<div class="question">{QUESTION}</div><div class="answer">{ANSWER}</div>',
        f'{FOLLOW_UP}<p>Mvh en læser</p><div class="answer">{ANSWER}</div>',
    ],
)
def test_a_letter_to_the_doctor_is_a_question_at_any_address(main):
    assert texts(visit(main, path="/hud/17")) == ADVICE


def test_an_editors_list_of_common_questions_stays_whole():
    main = (
        f'<p>{ARTICLE}</p><h2 class="question">Må jeg bade?</h2><div class="answer">{ANSWER}</div>'
    )
    assert texts(visit(main, path="/hud/17"))[1:] == [ARTICLE, "Må jeg bade?", *ADVICE]


@pytest.mark.parametrize(
    "line",
    [
        "Tak for spørgsmålet",
        "Til dit spørgsmål: Nej, det smitter ikke.",
        "Se også efter, om huden væsker.",
        "<b>Mit råd:</b> Undgå sæbe.",
        "Jeg vil anbefale en mild creme.",
    ],
)
def test_a_doctors_ordinary_phrases_do_not_end_the_answer(line):
    kept = texts(visit(f"{QUESTION}<h2>Svar</h2><p>{line}</p>{ANSWER}"))
    assert kept == [line.replace("<b>", "").replace("</b>", ""), *ADVICE]


def test_a_question_stays_one_through_a_redirect():
    result = read(NETDOKTOR, f"{HOME}/brevkasser/17", "", {"Location": "/hud/17"}, 301)
    assert result.links == (Link(f"{HOME}/hud/17", Role.QUESTION),)


@pytest.mark.parametrize(
    "teaser",
    [
        f'<div class="teaser"><h3><a href="/brevkasser/1">Udslæt</a></h3>{QUESTION}</div>',
        f'<ul><li><a href="/debat/1">Udslæt</a> {STORY}</li></ul>',
        f'<h3><a href="/brevkasser/1">Udslæt</a></h3>{QUESTION}',
        f'<p>{STORY} <a href="/brevkasser/1">Læs svaret</a></p>',
        f'<h3>Udslæt</h3>{QUESTION}<p><a href="/brevkasser/1">Læs mere</a></p>',
        f'<a href="/brevkasser/1">{QUESTION}</a>',
        f'<article><a href="/brevkasser/1">Udslæt</a>{QUESTION}</article>',
        f'<div>{STORY} <a href="/debat/1">Læs mere</a></div>',
    ],
)
def test_an_article_loses_its_teasers_for_questions_and_threads(teaser):
    assert texts(visit(f"<p>{ARTICLE}</p>{teaser}", path="/eksem")) == [
        "Udslæt hos datter",
        ARTICLE,
    ]


@pytest.mark.parametrize(
    ("main", "text"),
    [
        (f'<p>{ARTICLE} Se <a href="/debat/1">debatten</a>.</p>', f"{ARTICLE} Se debatten."),
        (f'<article><p>{ARTICLE}</p><a href="/debat/1">Debat</a></article>', ARTICLE),
        (f'<div>{ARTICLE}<br><a href="/brevkasser/1">Udslæt</a></div>', ARTICLE),
    ],
)
def test_an_article_that_only_links_to_a_thread_keeps_its_text(main, text):
    assert texts(visit(main, path="/eksem")) == ["Udslæt hos datter", text]


def test_links_follow_the_base_element():
    result = visit('<base href="/hud/"><a href="eksem">Eksem</a>', path="/")
    assert (result.outcome, result.links) == (Outcome.NO_TEXT, (Link(f"{HOME}/hud/eksem"),))


@pytest.mark.parametrize(
    ("encoding", "header", "meta"),
    [
        ("latin-1", "; charset=ISO-8859-1", ""),
        ("latin-1", "", '<meta charset="iso-8859-1">'),
        ("cp1252", "", '<meta http-equiv="Content-Type" content="text/html; charset=cp1252">'),
        ("utf-8", "; charset=utf-8", '<meta charset="iso-8859-1">'),
        ("utf-8-sig", "; charset=ISO-8859-1", ""),
        ("mac_roman", "; charset=macintosh", ""),
        ("utf-8", "; charset=ukendt", ""),
        ("utf-8", "; charset=ISO-8859-1", ""),
        ("latin-1", "; charset=utf-8", '<meta charset="utf-8">'),
        ("utf-16", "", ""),
        ("latin-1", "", ""),
        ("utf-8", "", ""),
    ],
)
def test_danish_letters_survive_any_declared_encoding_and_none(encoding, header, meta):
    text = "Sår på ØRE og tæer, 5 µg"
    body = f"{meta}<p>{text}</p>".encode(encoding)
    headers = {"Content-Type": f"text/html{header}"}
    assert texts(read(NETDOKTOR, f"{HOME}/", body, headers)) == [text]


def test_a_page_that_breaks_extraction_is_counted_and_does_not_end_the_crawl():
    assert guarded(Target(HOME), lambda: 1 / 0).outcome is Outcome.UNREADABLE


@pytest.mark.parametrize(
    ("html", "outcome", "paths"),
    [
        ('<meta http-equiv="Refresh" content="0; URL=\'ny\'"><p>Flyttet.', "redirected", ["/a/ny"]),
        ('<meta http-equiv="refresh" content="1;//example.org/">', "redirected_off_the_site", []),
        (f'<meta http-equiv="refresh" content="900;url=/ud"><p>{ARTICLE}', "kept", []),
        (f'<meta http-equiv="refresh" content="5;url=b"><p>{ARTICLE}', "kept", []),
        (f'<noscript><meta http-equiv=refresh content="0;/js"></noscript><p>{ARTICLE}', "kept", []),
        ('<frameset><frame src="top"><frame src="/c"></frameset>', "index", ["/a/top", "/c"]),
        (
            f'<p>{ARTICLE}</p><iframe src="c"></iframe><embed src="/d.pdf">',
            "kept",
            ["/a/c", "/d.pdf"],
        ),
        (
            '<p>Dokumentet kræver adgang.</p><form><input type="password"></form>',
            "needs_a_login",
            [],
        ),
    ],
)
def test_refreshes_and_frames_lead_on(html, outcome, paths):
    result = read(NETDOKTOR, f"{HOME}/a/b", html)
    assert (result.outcome, [link.url for link in result.links]) == (
        outcome,
        [HOME + p for p in paths],
    )


def test_a_plain_list_is_a_sitemap():
    body = b"\xef\xbb\xbfhttps://netdoktor.dk/a\r\n\r\nhttps://example.org/b\r\n"
    assert read(NETDOKTOR, f"{HOME}/kort.txt", body, {}).links == (Link(f"{HOME}/a"),)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_sitemap_is_known_by_its_body(pack):
    body = b"""\xef\xbb\xbf<?xml version="1.0"?><!-- <html> --><urlset>
        <url><loc> /a?b=1&amp;c=2&copy=3 </loc><image:loc>/a.png</image:loc></url>
        <url><loc><![CDATA[/b]]></loc></url>"""
    assert read_sitemap(pack(body)) == (Role.PAGE, ["/a?b=1&c=2&copy=3", "/b"])
    assert read_sitemap(pack(b"<html><urlset><loc>/a</loc>")) is None
