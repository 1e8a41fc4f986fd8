import pytest

from corpus.html.blocks import paragraphs_of
from corpus.html.content import main_content
from corpus.html.parsing import MAX_DEPTH, PageTooComplex, decode_page, parse, title_of

ABSURD = {
    "blocks": "<div>" * 200_000,
    "tables": "<table><tr><td>" * 5_000,
    "lists": "<ul><li>" * 5_000,
    "stray end tags": "<div></span>" * 5_000,
    "ignored end tags": "<span><div></span>" * 5_000,
    "self-closed blocks": "<div/>" * 5_000,
    "reopened formatting": "".join(f"<p><b id={n}>x</p>" for n in range(5_000)),
    "attributes": "<p " + " ".join(f"a{n}=1" for n in range(5_000)) + ">",
}
SLOPPY = {
    "open paragraphs": "<p>x" * 3_000,
    "open items": "<ul>" + "<li><span>x" * 3_000,
    "open cells": "<table>" + "<tr><td><font size=2>x" * 3_000,
    "anchors": "<p><a name=a>x" * 3_000,
    "crossed tags": "<p><b><i>x</b></i></p>" * 3_000,
    "drawing": "<svg>" + "<path d='M 1 1'/>" * 3_000 + "</svg>" + "<p>x</p>" * 3_000,
    "markup in a script": "<script>" + "<div>" * 3_000 + "</script>" + "<p>x</p>" * 3_000,
}


@pytest.mark.parametrize("name", ABSURD)
def test_absurd_markup_is_refused(name):
    with pytest.raises(PageTooComplex):
        parse(ABSURD[name])


@pytest.mark.parametrize("name", SLOPPY)
def test_long_sloppy_pages_are_read(name):
    assert [paragraph.text for paragraph in paragraphs_of(parse(SLOPPY[name]).body)] == ["x"] * 3000


@pytest.mark.parametrize("level", ["<div>", "<table><tbody><tr><td>", "<span>"])
def test_the_deepest_page_allowed_is_read(level):
    html = level * (MAX_DEPTH // level.count("<")) + "Tekst"
    assert [paragraph.text for paragraph in main_content(parse(html))] == ["Tekst"]


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title> Høj\n feber </title><h1>Andet</h1>", "Høj feber"),
        ("<title></title><h1>Feber</h1>", "Feber"),
        ("<svg><title>Ikon</title></svg><h1>Feber</h1>", "Feber"),
        ("", ""),
    ],
)
def test_the_title_falls_back_to_the_main_heading(html, title):
    assert title_of(parse(html)) == title


DECLARED = ["", "utf-8", "iso-8859-1", "windows-1252", "us-ascii", "utf-16", "nonsense"]


@pytest.mark.parametrize("actual", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_danish_letters_survive_any_declared_encoding(actual):
    for header in DECLARED:
        for meta in DECLARED:
            html = f'<meta charset="{meta}"><p>Blåbærgrød – ”PÅ” 5 µg'
            assert decode_page(html.encode(actual), f"text/html; charset={header}") == html


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("iso-8859-2", "Gorączka"), ("gbk", "发烧是一种症状"), ("mac-roman", "Sår")],
)
def test_other_encodings_are_read_as_declared(encoding, text):
    html = f'<meta charset="{encoding.replace("mac-roman", "macintosh")}">{text}'
    assert decode_page(html.encode(encoding), "text/html; charset=utf-8") == html


def test_a_page_may_mix_encodings():
    assert decode_page("Blåbærgrød ".encode() + "på".encode("cp1252")) == "Blåbærgrød på"


@pytest.mark.parametrize(
    "start", ['<?xml version="1.0"?><html>', '<html xmlns="http://www.w3.org/1999/xhtml">']
)
def test_xhtml_is_read_as_xml(start):
    html = (
        f'{start}<head><title/><script src="a/b.js"/></head><body><p>5<sup/>0<a href="#n" />1<br/>'
        "<script>$('<script/>').x()</script>"
        "<![CDATA[a < b]]> <m:math><m:msup><m:mn>10</m:mn><m:mn>9</m:mn></m:msup></m:math></p>"
    )
    assert [paragraph.text for paragraph in paragraphs_of(parse(html).body)] == ["501", "a < b 10⁹"]


def test_a_short_page_has_the_same_limit_on_nesting():
    with pytest.raises(PageTooComplex):
        parse("<div>" * (MAX_DEPTH + 1))
