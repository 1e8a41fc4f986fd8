import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from meda_core.normal_form import normalise
from meda_core.spacing import add_spacing, count_tokens


def test_normalising_keeps_exponents_and_drops_what_cannot_be_seen():
    text = " 10⁹/l\u00a0 sa\u030ar\x00 blod\xadprop ﬁbrin\ufeff\ud800\n"
    assert normalise(text) == "10⁹/l sår blodprop fibrin"


@given(st.text())
def test_normal_text_is_one_line_of_nfc_and_stays_as_it_is(text):
    normal = normalise(text)
    assert len(normal.splitlines()) <= 1
    assert unicodedata.is_normalized("NFC", normal)
    assert normalise(normal) == normal


def test_spacing_parts_letters_and_digits_from_marks():
    assert add_spacing("Højst 2,5mg/kg (før måltid).") == "Højst 2 , 5mg / kg ( før måltid )."


def test_a_token_is_a_word_or_a_mark():
    assert count_tokens("Højst 2,5mg/kg (før måltid).") == 11


@given(st.text())
def test_spacing_adds_only_spaces_and_changes_no_count(text):
    spaced = add_spacing(text)
    assert spaced.replace(" ", "") == text.replace(" ", "")
    assert count_tokens(spaced) == count_tokens(text)


@given(st.text("\u0301\u0316\u030a\u0344\u0f73\u2260\u093f", min_size=50))
def test_a_heap_of_accents_is_put_in_order_as_nfc_does(marks):
    assert normalise(f"a{marks}") == unicodedata.normalize("NFC", f"a{marks}")
