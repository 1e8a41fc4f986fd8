import pytest

from corpus.formats import package
from corpus.formats.extraction import extract
from meda_core.errors import UserError
from tests.corpus.formats.packages import epub, texts


def test_chapters_come_in_the_order_of_the_spine_without_navigation():
    chapters = {
        "a": "<p>To</p>",
        "nav": "<p>Indhold</p>",
        "sår pleje": '<h1>Et</h1><div epub:type="toc"><p>Side 3</p></div>',
        "toc": '<p><a href="a.xhtml">Kapitel to</a></p>',
        "unused": "<p>Nej</p>",
    }
    guide = '<reference type="toc" href="t/toc.xhtml"/><reference type="toc" href="t/a.xhtml#x"/>'
    assert texts(epub(chapters, ["nav", "toc", "sår pleje", "a", "a"], guide=guide)) == ["Et", "To"]


def test_page_numbers_go_and_exponents_set_by_a_style_sheet_stay():
    body = (
        '<p>Giv 5<span epub:type="pagebreak">12</span> mg<a id="x"/> ved 10<span class="c">9</span>'
        '/l og B<span class="d">12</span><span class="e">-mangel</span>.</p>'
    )
    css = (
        "/* a{ */ @media all { span.c, .x {vertical-align: super} }"
        ".d{vertical-align:-20%} .e{vertical-align:top} !{vertical-align:sub}"
    )
    assert texts(epub({"a": body}, ["a"], **{"o/style.css": css})) == [
        "Giv 5 mg ved 10⁹/l og B₁₂-mangel."
    ]


def test_drm_is_named_and_an_obfuscated_font_is_no_drm():
    def book(part):
        listing = f'<encryption><CipherReference URI="{part}"/></encryption>'
        return epub({"a": "Tekst"}, ["a"], **{"META-INF/encryption.xml": listing})

    assert texts(book("o/font.otf")) == ["Tekst"]
    with pytest.raises(UserError, match=r"^b\.epub is locked with DRM"):
        extract(book("o/t/a.xhtml"), "b.epub")


def test_the_title_a_reservation_and_a_missing_chapter_are_told():
    metadata = '<title>Sår</title><meta property="tdm:reservation">1</meta>'
    found = extract(epub({"a": "Tekst", "b": None}, ["a", "b"], metadata), "b.epub")
    assert (found.title, found.tdm_reserved) == ("Sår", True)
    assert found.notes == ("The chapter o/t/b.xhtml is missing from it.",)


def test_a_book_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(package, "MAX_TEXT_BYTES", 2**20)
    with pytest.raises(UserError, match="unpacks to over 1 MiB"):
        extract(epub({"a": " " * 2**20}, ["a"]), "b.epub")


def test_a_scrambled_chapter_is_drm_even_if_it_is_not_listed():
    book = epub({"a": None}, ["a"], **{"o/t/a.xhtml": bytes(range(255, 0, -1))})
    with pytest.raises(UserError, match="is locked with DRM"):
        extract(book, "b.epub")
