import gzip
import json
from collections import Counter

import pytest

from corpus.cleaning import clean
from corpus.dedup.lexicon import hash_words
from corpus.dedup.words import read_words
from corpus.document import Document, Kind, to_paragraphs
from corpus.filters import language
from corpus.filters.common_words import COMMON_WORDS
from corpus.filters.debris import is_debris
from corpus.settings.cleaning import CleanSettings
from corpus.store import retire_documents
from tests.builders import document, store, stored, words

DEFAULTS = CleanSettings()
DANISH = [
    "Lægen tager en blodprøve for at se, om behandlingen virker, og om dosis skal ændres.",
    "Ved akut koronart syndrom gives ticagrelor 180 mg som loading dose før primær PCI.",
    "Fractura colli femoris dextra, diabetes mellitus non insulino dependens, angina pectoris",
    "Musculus flexor digitorum profundus, musculus flexor pollicis longus, nervus medianus",
    "atorvastatin, simvastatin, rosuvastatin, pravastatin, fluvastatin, ezetimib, niacin, fibrat",
    "Paracetamol | 1 g | x 4 | p.o. | max 4 g | Panodil | Pinex | Pamol",
    "Studiet hedder Heart Outcomes Prevention Evaluation og står i The Lancet og The BMJ.",
    "Informed consent",
]
FOREIGN = {
    "en": "The doctor will take a blood sample to see whether the treatment is working.",
    "de": "Der Arzt nimmt eine Blutprobe, um zu sehen, ob die Behandlung wirkt.",
    "sv": "Läkaren tar ett blodprov för att se om behandlingen har effekt.",
    "no": "Legen tar en blodprøve for å se om behandlingen virker etter noen uker.",
    "es": "El médico toma una muestra de sangre para ver si el tratamiento funciona.",
    "fi": "Lääkäri ottaa verinäytteen nähdäkseen, tehoaako hoito ja pitääkö annosta muuttaa.",
}
COOKIES = "Vi bruger cookies til statistik og til at huske dine valg her på siden."
FOOTER = "Klinikken ved Åen, Vestergade 12, 8000 Aarhus C"
STANDARD = "Tal med lægen eller apoteket, hvis du får bivirkninger af dit lægemiddel."


def dropped(database, settings=DEFAULTS):
    clean(database, settings)
    return Counter(row[1:] for row in stored(database, "text", "verdict") if row[2] != "kept")


def page(number):
    blocks = [
        ("Om cookies", Kind.HEADING),
        (" ".join(words(12, number)), Kind.TEXT),
        (COOKIES, Kind.TEXT),
        (" ".join(words(12, 100 + number)), Kind.TEXT),
        ("Ondt i ryg og nakke", Kind.LIST_ITEM),
        ("Kvalme", Kind.TEXT),
        (STANDARD, Kind.TEXT),
        (FOOTER, Kind.TEXT),
    ]
    return Document(source="kilde", url=f"https://a.dk/{number}", paragraphs=to_paragraphs(blocks))


def test_foreign_prose_leaves_a_danish_source_and_jargon_stays(database):
    store(database, document("a", *DANISH, *FOREIGN.values()))
    assert dropped(database) == {(text, "wrong_language"): 1 for text in FOREIGN.values()}
    assert dropped(database, CleanSettings(language="any")) == {}


@pytest.mark.parametrize("code", FOREIGN)
def test_a_source_in_another_language_stays_unless_a_language_is_named(database, code):
    store(database, document("a", *DANISH), document("b", FOREIGN[code], source="anden"))
    assert dropped(database) == {}
    assert dropped(database, CleanSettings(language="da")) == {(FOREIGN[code], "wrong_language"): 1}


def test_a_sources_language_follows_its_text_as_that_comes_and_goes(database):
    danish = document("b", DANISH[0])
    store(database, document("a", FOREIGN["en"]))
    assert dropped(database) == {}
    store(database, danish)
    assert dropped(database) == {(FOREIGN["en"], "wrong_language"): 1}
    with database.write() as connection:
        retire_documents(connection, [danish.id])
    assert dropped(database) == {(DANISH[0], "retired"): 1}


def test_text_that_may_be_either_does_not_make_a_norwegian_source_danish():
    assert language.wanted_language("auto", {"no": 70, "d/n": 29, "da": 1}) == "no"
    assert language.wanted_language("auto", {"no": 30, "d/n": 40, "en": 30}) == "da"


def test_each_common_word_has_its_own_slot():
    listed = " ".join(COMMON_WORDS.values()).split()
    assert len(set((hash_words(listed) % language._SLOTS).tolist())) == len(listed)


def test_danish_sentences_are_hardly_ever_taken_for_foreign(real_data):
    with gzip.open(real_data / "da_general/ddt.jsonl.gz") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    codes = language.languages(texts, read_words(texts)).astype(str)
    assert sum(language.is_foreign(code, "da") for code in codes) < len(texts) / 1_000


@pytest.mark.parametrize(
    "text",
    [
        "4.2 Dosering og administration ................ 12",
        "Indledning . . . . . . . 3 Baggrund . . . . . . . 5",
        "Forord ………… iv",
        "Navn: ______________________",
        "* * *",
        "\uf0b7",
        "L\ufffdgen siger, at s\ufffdret heler",
        "\uf041\uf042\uf043\uf044 \uf045\uf046\uf047 a",
        "(cid:12)(cid:40)(cid:7)",
        "LÃ¦gen mÃ¥ler dit blodtryk",
        "function visMenu() { document.getElementById('menu').style.display = 'block'; }",
        "var _gaq = _gaq || []; _gaq.push(['_trackPageview']);",
        ".menu { margin: 0; padding: 4px; }",
        '<div class="boks"><p>Tekst</p></div>',
        '{"id": 12, "navn": "menu", "børn": [1, 2]}',
    ],
)
def test_debris_is_recognised(text):
    assert is_debris(text)


@pytest.mark.parametrize(
    "text",
    [
        "Natrium .............. 140 mmol/l",
        "Hæmoglobin .......... 8,5",
        "1 + 0 + 0 + 1",
        "< 0,5 | 0,5–1,0 | > 1,0",
        "pH = 7,35; pCO₂ = 5,3 kPa; BE = -2; n = 12 (p < 0,05)",
        "\uf0b7 Giv 50 \uf06dg ved eGFR \uf0b3 30 \uf0b7 gentag",
        "Giv 50 Âµg",
        "Feber => kontakt lægen; hoste => afvent",
        "Kvalme (let); opkastning (sjældent); diarré [1] [2]",
        "Og så ventede vi..... i 3 timer",
        "-" * 90 + " Resten af denne side er til læger og sygeplejersker",
        "5",
    ],
)
def test_doses_lab_values_and_odd_prose_are_not_debris(text):
    assert not is_debris(text)


def test_a_table_row_of_signs_is_not_debris():
    assert not is_debris("+ | ++ | –", is_table_row=True)


def test_a_sites_own_lines_go_and_its_medicine_stays(database):
    for number in range(6):
        store(database, page(number))
        found = dropped(database, CleanSettings(language="any"))
    assert found == {
        (COOKIES, "boilerplate"): 6,
        (FOOTER, "boilerplate"): 6,
        (STANDARD, "duplicate"): 5,
    }
    with database.write() as connection:
        retire_documents(connection, [page(number).id for number in range(1, 6)])
    assert {verdict for _, verdict in dropped(database, CleanSettings(language="any"))} == {
        "retired"
    }


def test_a_title_that_opens_every_page_stays_and_the_sites_own_lines_go(database):
    titles = ["1. Virkning og anvendelse", "Hvad er det, og hvorfor?", "DET SKAL DU VIDE"]
    menu, motto = "Forside Om os Priser Kontakt", "Vi er her for dig"
    openings = [[(text, Kind.TEXT)] for text in (*titles, menu)]
    for source, opening in enumerate([*openings, [(motto, Kind.TEXT), ("Om", Kind.HEADING)]]):
        for n in range(6):
            lines = to_paragraphs([*opening, (" ".join(words(12, f"{source} {n}")), Kind.TEXT)])
            store(database, Document(source=str(source), url=f"https://a.dk/{n}", paragraphs=lines))
    found = dropped(database, CleanSettings(language="any"))
    assert found == {(menu, "boilerplate"): 6, (motto, "boilerplate"): 6}


def test_copies_and_versions_of_one_page_are_not_boilerplate(database):
    lines = [" ".join(words(12, number)) for number in range(15)]
    copies = [document(f"https://a.dk/{n}", COOKIES, source="kopier") for n in range(6)]
    versions = [
        document(f"https://a.dk/{n}", *lines[:7], f"Udgave {n}", *lines[7:]) for n in range(6)
    ]
    store(database, *copies, *versions)
    assert dropped(database, CleanSettings(language="any")) == {
        (text, "duplicate"): 5 for text in (COOKIES, *lines)
    }


def test_short_danish_lines_show_that_a_source_is_danish_and_never_go(database):
    store(database, document("a", "Må ikke tages med alkohol og mad", FOREIGN["en"]))
    assert dropped(database) == {(FOREIGN["en"], "wrong_language"): 1}
    clean(database, CleanSettings(language="en"))
    assert stored(database, "verdict") == [("a", "kept")] * 2
