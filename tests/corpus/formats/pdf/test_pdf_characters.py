import pytest

from corpus.formats.pdf.fonts import Font
from corpus.formats.pdf.hyphens import Hyphenation
from corpus.formats.pdf.reader import read_pdf
from meda_core.errors import UserError
from tests.corpus.formats.pdf.typesetting import (
    kinds,
    lines,
    pdf,
    prose,
    raw_pdf,
    rule,
    runs,
    text,
    texts,
    wrapped,
)

LEAD = "Patienten skal følges tæt i ambulatoriet på grund af"


@pytest.mark.parametrize(
    ("end", "start", "whole"),
    [
        ("behand-", "lingen", "behandlingen"),
        ("ACE-", "hæmmer", "ACE-hæmmer"),
        ("ACE-hæm-", "mer", "ACE-hæmmer"),
        ("type 2-", "diabetes", "type 2-diabetes"),
        ("5-", "10 mg", "5-10 mg"),
        ("5–", "10 mg", "5–10 mg"),
        ("hjerte-", "og karsygdom", "hjerte- og karsygdom"),
        ("måling og -", "kontrol", "måling og -kontrol"),
        ("D-", "vitamin", "D-vitamin"),
        ("HbA1c-", "værdi", "HbA1c-værdi"),
        ("anti-", "TNF", "anti-TNF"),
        ("mave-", "tarm-kanalen", "mave-tarm-kanalen"),
        ("ikke-", "småcellet", "ikke-småcellet"),
        ("5 mg/", "kg", "5 mg/kg"),
        ("smerter -", "især om natten", "smerter - især om natten"),
        ("BIVIRK-", "NINGER", "BIVIRKNINGER"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs_there(end, start, whole):
    assert texts(pdf(lines(60, 130, [f"{LEAD} {end}", start]))) == [f"{LEAD} {whole}"]


@pytest.mark.parametrize(
    ("halves", "elsewhere"),
    [(["beta-", "blokker"], "beta-blokker"), (["kardiol-", "og"], "kardiolog")],
)
def test_the_documents_own_spelling_decides(halves, elsewhere):
    assert Hyphenation([halves, [f"En {elsewhere}."]]).join(halves) == elsewhere


def test_a_document_that_splits_no_words_keeps_its_hyphens():
    halves = ["serum-", "kalium"]
    assert Hyphenation([halves, ["en hel linje"] * 300]).join(halves) == "serum-kalium"


def test_soft_hyphens_go_with_their_line_break_but_never_from_between_numbers():
    content = b"(Giv 5~10 mg til lang~varig og forebyggende blod~) Tj 0 -12 Td (fortynding) Tj"
    assert texts(raw_pdf(content, to_unicode={ord("~"): "00AD"})) == [
        "Giv 5-10 mg til langvarig og forebyggende blodfortynding"
    ]


@pytest.mark.parametrize(
    ("parts", "written"),
    [
        (["4 x 10", ("9", 4), "/l"], "4 x 10⁹/l"),
        (["10", ("-3", 4), " mol"], "10⁻³ mol"),
        (["1,73 m", ("2", 4), ")"], "1,73 m²)"),
        (["Ca", ("2+", 4), " og CO", ("2", -2), " og B", ("12", -2)], "Ca²⁺ og CO₂ og B₁₂"),
        (["HbA", ("1c", -2), " 48"], "HbA1c 48"),
        (["Giv ", ("131", 4), "I"], "Giv ¹³¹I"),
        (["højst 150", ("2", 4), " mg"], "højst 150 [2] mg"),
        (["110", ("2", 4)], "110 [2]"),
        (["5 mg", ("1,3", 4), " dagligt"], "5 mg [1,3] dagligt"),
        (["under 25", ("o", 4), "C"], "under 25°C"),
    ],
)
@pytest.mark.parametrize("seed", [None, 1, 2])
def test_raised_and_lowered_text_never_joins_a_number(parts, written, seed):
    assert texts(pdf(runs(60, 130, parts) + text(60, 160, "Slut."), seed=seed)) == [
        written,
        "Slut.",
    ]


def test_an_exponent_in_full_size_is_raised_too():
    assert texts(raw_pdf(b"(10) Tj 4 Ts (9) Tj 0 Ts (/l) Tj")) == ["10⁹/l"]


@pytest.mark.parametrize("font", ["Symbol", "SymbolMT", "CIDFont+F3"])
def test_signs_in_the_private_use_area_are_read(font):
    codes = {97: "F0B7", 98: "F0B3", 99: "F06D", 100: "F0A3", 101: "F0B0"}
    parts = zip(codes, [b" Giv ", b" 5 ", b"g ved ", b" 8 ", b"C"], strict=True)
    content = b"".join(b"/F 10 Tf (%c) Tj /H 10 Tf (%s) Tj " % part for part in parts)
    data = raw_pdf(content, f"/BaseFont/{font}", codes)
    assert kinds(data) == [("list_item", "Giv ≥ 5 µg ved ≤ 8 °C")]


@pytest.mark.parametrize(
    ("font", "sign"), [("ABCDEF+SymbolMT", "µ"), ("Symbol,Bold", "µ"), ("SegoeUISymbol", "m")]
)
def test_the_symbol_font_is_known_by_its_name(font, sign):
    assert Font.named(font).sign(ord("m"), is_mapped=True) == sign


def test_a_symbol_font_that_claims_latin_letters_gives_micrograms():
    content = b"/H 10 Tf (50 ) Tj /F 10 Tf (m) Tj /H 10 Tf (g) Tj"
    assert texts(raw_pdf(content, "/BaseFont/SymbolMT", {ord("m"): "006D"})) == ["50 µg"]


def test_an_underlined_greater_than_includes_the_limit():
    page = text(60, 130, "Alder") + text(87, 130, "> 65") + rule(87, 131, 93, 131)
    assert texts(pdf(page)) == ["Alder ≥ 65"]


@pytest.mark.parametrize("ligature", ["FB01", "00660069", "F001"])
def test_ligatures_are_spelt_out(ligature):
    data = raw_pdf(b"(Atrie#brillen og e$ekt) Tj", to_unicode={35: ligature, 36: "FB00"})
    assert texts(data) == ["Atriefibrillen og effekt"]


@pytest.mark.parametrize("codes", [None, {35: "0000"}, {35: "E05A"}, {35: "0001"}])
def test_a_glyph_without_a_meaning_leaves_a_mark_and_a_note(codes):
    font = "/BaseFont/Helvetica/Encoding<</Differences[35/g17]>>"
    found = read_pdf(raw_pdf(b"(Atrie#brillen) Tj", font, codes))
    assert [paragraph.text for paragraph in found.paragraphs] == ["Atrie\ufffdbrillen"]
    assert found.notes[0].startswith("1 of 1 paragraphs have characters")


def test_a_file_of_mostly_such_glyphs_is_refused():
    with pytest.raises(UserError, match="fonts that do not say"):
        read_pdf(raw_pdf(b"(aaaa aaa aa b) Tj", to_unicode={ord("a"): "E001"}))


def test_accents_that_are_drawn_apart_join_their_letters():
    ring, acute = b") -111 (\\312) 444 (", b") -111 (\\302) 444 ("
    content = b"[(P%sa klinikken m%sales diarr%se)] TJ" % (ring, ring, acute)
    assert texts(raw_pdf(content)) == ["På klinikken måles diarré"]


@pytest.mark.parametrize("shift", [0, 0.3, 0.9])
@pytest.mark.parametrize("seed", [None, 1])
def test_text_that_is_drawn_twice_for_boldness_is_read_once(shift, seed):
    paragraph = prose(1, 120)[:-1] + " 1100 ml."
    strings = wrapped([paragraph], 300)
    page = lines(60, 130, strings) + lines(60 + shift, 130 + shift, strings)
    assert texts(pdf(page, seed=seed)) == [paragraph]
