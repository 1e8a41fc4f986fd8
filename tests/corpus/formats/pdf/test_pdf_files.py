import random
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase.pdfdoc import PDFDictionary, PDFName, PDFStream

from corpus.formats.pdf import reader
from corpus.formats.pdf.reader import read_pdf
from meda_core.errors import UserError
from meda_core.normal_form import normalise
from tests.corpus.formats.pdf.typesetting import (
    cells,
    lines,
    pdf,
    prose,
    raw_pdf,
    rule,
    text,
    texts,
    wrapped,
)

PAGE = text(60, 130, "Tekst.")
SCAN = [lambda c: c._code.append("q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q")]
XMP = b'<rdf:Description xmlns:%s="http://www.w3.org/ns/tdmrep/" %s</rdf:Description>'


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is broken"),
        (b"<html>Ikke fundet</html>", "is broken"),
        (pdf(PAGE)[:600], "is broken"),
        (pdf(PAGE, encrypt="hemmelig"), "is encrypted"),
        (pdf(SCAN, SCAN), "is scanned"),
        (pdf(*(SCAN + text(290, 800, str(n)) for n in (1, 2))), "is scanned"),
        (pdf([]), "has no text"),
    ],
    ids=range(7),
)
def test_an_unreadable_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(UserError, match=f"^{cause}"):
        read_pdf(data)


def test_an_owner_password_alone_hinders_nothing():
    assert texts(pdf(PAGE, encrypt=StandardEncryption("", "ejer", canCopy=0))) == ["Tekst."]


def test_scanned_pages_are_counted_and_blank_ones_are_not():
    (note,) = read_pdf(pdf(PAGE, SCAN, [], SCAN)).notes
    assert note.startswith("2 of 4 pages had no text")


def test_the_invisible_text_over_a_scan_is_read():
    found = read_pdf(pdf([*SCAN, lambda c: c.drawString(60, 600, "Tekst.", mode=3)]))
    assert (found.paragraphs[0].text, found.notes) == ("Tekst.", ())


@pytest.mark.parametrize("limit", ["MAX_PAGES", "MAX_CHARACTERS", "MAX_PAGE_CHARACTERS"])
def test_a_file_over_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(reader, limit, 1)
    with pytest.raises(UserError, match="has more than 1 "):
        read_pdf(pdf(PAGE, PAGE))


@pytest.mark.parametrize(
    ("stated", "title"), [("Astma hos børn", "Astma hos børn"), ("Microsoft Word - a.doc", "Astma")]
)
def test_the_title_is_the_stated_one_or_else_the_first_heading(stated, title):
    page = [lambda c: c.setTitle(stated), *text(60, 100, "Astma", 18), *PAGE]
    assert read_pdf(pdf(page)).title == title


@pytest.mark.parametrize("pack", [bytes, zlib.compress])
@pytest.mark.parametrize(
    ("xmp", "reserved"),
    [
        (XMP % (b"tdm", b'tdm:reservation="1">'), True),
        (XMP % (b"x", b"><x:reservation> 1 </x:reservation>"), True),
        (XMP % (b"tdm", b"><tdm:reservation>0</tdm:reservation>"), False),
        (XMP % (b"tdm", b"><tdm:reservation>10</tdm:reservation>"), None),
        (b"<hotel:reservation>1</hotel:reservation>", None),
    ],
)
def test_a_reservation_of_mining_is_read_from_xmp(xmp, reserved, pack):
    assert read_pdf(raw_pdf(b"(Tekst.) Tj", metadata=pack(xmp))).tdm_reserved is reserved


def test_a_reservation_is_read_behind_an_owner_password():
    def reserve(canvas):
        entries = PDFDictionary({"Type": PDFName("Metadata"), "Subtype": PDFName("XML")})
        canvas.setCatalogEntry("Metadata", PDFStream(entries, XMP % (b"t", b't:reservation="1">')))

    data = pdf([*PAGE, reserve], encrypt=StandardEncryption("", "ejer"))
    assert b"reservation" not in data
    assert read_pdf(data).tdm_reserved is True


def test_threads_may_read_at_once():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(texts, [pdf(PAGE)] * 20)) == [["Tekst."]] * 20


@pytest.mark.parametrize("seed", range(20))
def test_scattered_text_and_rules_lose_no_word(seed):
    generator, page = random.Random(seed), []
    words = [f"Ord{number}x" for number in range(150)]
    spots = generator.sample([(x, y) for x in range(40, 520, 80) for y in range(220, 620, 11)], 150)
    for word, (x, y) in zip(words, spots, strict=True):
        page += text(x + generator.choice([0, 9]), y, word, generator.choice([8, 10, 10, 12]))
    for x, y in spots[: seed * 2]:
        page += rule(35, y + 3, 560, y + 3) if x % 3 else rule(x - 3, 200, x - 3, y)
    found = texts(pdf(page))
    assert all(each == normalise(each) for each in found)
    assert [word for word in words if word not in " ".join(found)] == []


def test_damaged_bytes_give_text_or_a_user_error():
    page = lines(60, 130, wrapped([prose(1)], 200)) + cells((60, 200), 300, [("A", "1")] * 3)
    whole, generator, outcomes = pdf(page, pageCompression=0), random.Random(0), set()
    for _ in range(200):
        data = bytearray(whole)
        for _ in range(8):
            data[generator.randrange(len(data))] = generator.choice(b"0123456789-. ()\x00\xad")
        try:
            outcomes.add(bool(texts(bytes(data))))
        except UserError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("da_karvea_product_information", ["4.2 Dosering og indgivelsesmåde", "3 år."], "\uf0a7"),
        ("da_medcom_korrespondancemeddelelse", ["Bilag/Vedhæftet filer"], "Side 6"),
        ("da_beredskabsplan", ["1.4 Målgruppe"], "Suverænitet Introduktion"),
        ("es_meddocan_guidelines", ["14. URL web"], "salud protegida 8"),
        ("multicolumn", ["Belgium | 11.5 | 30,689 | Brussels | Dutch, French, German"], "- "),
    ],
)
def test_real_files(real_data, name, present, absent):
    found = texts((real_data / "documents" / f"{name}.pdf").read_bytes())
    assert set(present) <= set(found)
    assert [each for each in found if absent in each or each.isdigit()] == []


@pytest.mark.parametrize(
    ("name", "cause"), [("image_only", "is scanned"), ("password_protected", "is encrypted")]
)
def test_real_files_that_cannot_be_read(real_data, name, cause):
    with pytest.raises(UserError, match=cause):
        read_pdf((real_data / "documents" / f"{name}.pdf").read_bytes())
