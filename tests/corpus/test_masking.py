import gzip
import json
import re
from datetime import datetime

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from hypothesis import given
from hypothesis import strategies as st

from corpus.cleaning import clean, stored_settings
from corpus.document import Kind, Paragraph
from corpus.masking import mask, mask_address, mask_paragraphs
from corpus.statistics import source_statistics
from corpus.store import Change
from db import schema
from db.database import Database
from meda_core.spacing import count_tokens
from tests.builders import document, store, stored, words


@pytest.mark.parametrize(
    "marked",
    [
        "Patienten («cpr:010190-1234») blev indlagt.",
        "«cpr:3112994321», «cpr:290200 4001» og «cpr:150685–2345»",
        "Se «cpr:0101901234», sagsnr. «cpr:010190-1234» og 2020/dokument_«cpr:0101901234».pdf",
        "12;«cpr:0101901234»;tlf«phone:38663866»;tlf. «phone:+45 38 66 38 66» 8-15",
        "12,«cpr:0101901234»,«cpr:0202851234»",
        "Hansen, «cpr:010190 - 1234».",
        "CPR«cpr:0101901234», cpr-nr.: «cpr:01.01.90 1234», personnummer «cpr:01011990-1234»",
        "Født «cpr:01.01.90-1234» | Stue 12 | «cpr:0202851234»",
        "Erstatningsnummer «cpr:610190-1234», cpr «cpr:9112994321»",
        "Turist «cpr:150685-0AØ1» indlagt",
        "Turist «cpr:1506851KL2», «cpr:150615 7KL2»",
        "Skriv til «email:anne.b-hansen+job@rm.dk». Eller («email:søren@læge.example.dk»).",
        "«email:kontakt(at)klinik.dk»",
        "Tlf. «phone:12 34 56 78», mobil: «phone:20304050», fax «phone:38-66-38-66»",
        "«phone:+45 38 66 38 66», «phone:(+45) 3866 3866», «phone:+4538663866»",
        "Fra udlandet: «phone:0045 38663866»",
        "Ring til afdelingen på «phone:20 30 40 50» eller «phone:70 200 200» mellem 8 og 15.",
        "Anne Hansen «phone:27 11 96 77», Vestergade 12 «phone:26147182», «phone:7534 5204».",
        "Får insulin. Datter «phone:27 11 96 77», dosis styres af Anne «phone:27 11 96 77»",
        "Afsnit 4012 | «phone:35 45 40 12» | hverdage",
        "Tel: «phone:+46 (0)8 501 01 00»",
        "Fra udlandet: «phone:+33 1 57 63 23 23», Nuuk «phone:+299 34 40 00».",
        "Tlf. «phone:35 45 35 45» l. 234, Jensen «cpr:0101801234» e. aftale, cpr «cpr:010180.1234»",
        "Tlf «phone:35453545»/«phone:35453546»/«phone:20304050», mobil «phone:20 304050»",
        "Vagt «phone:35453545»/«phone:35453546», Anne,«phone:27119677»,«phone:26147182»",
        "Afsnit 2102 «phone:35 45 21 02», telefontid kl. 8-9 «phone:35 45 35 45»",
        "Kontakt os på «phone:3545-3512» eller «email:anne(snabel-a)rm.dk»",
    ],
)
def test_personal_numbers_and_addresses_are_masked(marked):
    find = re.compile(r"«(\w+):(.+?)»")
    assert mask(find.sub(r"\2", marked)) == find.sub(lambda m: f"[{m[1].upper()}]", marked)


@pytest.mark.parametrize(
    "text",
    [
        "320190-1234, 011390-1234 og 290201-1234",
        "6101901234, 920190-1234, 610190-1234 mg, batch 1506851AB2, F1506851AB2, 1506851AB2C",
        "Giv 1000 2000 IE, 20000000 IE eller 25 000 000 IE.",
        "Kontakt lægen ved en dosis på 10000000 IE.",
        "Varenummer 010203 1000, Vnr. 45 67 89, varenr. 23456789, batch 0101901234",
        "EU/1/97/049/001-003 og EU/1/04/12/1234, EAN 5701234567890, 5 701234 567890",
        "Den 12.03.2019, 2019-03-12, 20190312, 24122019, 12.03.19 1430 og 12-03-19 14.30",
        "I 2019-2020, 2008 2009 og 1998–2004, s. 2345-2351",
        "25 50 75 100",
        "Vægt 42 55 63 78",
        "Dosis (mg) 20 35 48 62, Placebo 45 52 61 38",
        "24 28 32 36",
        "24 12 12 20",
        "Insulin NovoRapid 22 14 13 18, døgndosis: 26 14 12 18",
        "Mixtard (IE/dag) 22 14 13 18. Morgen/middag/aften/nat: 22 14 13 18",
        "12 45 52 61 38 7",
        "20 | 35 | 48 | 62",
        "ISBN 978-87-628-1234-5, ISBN 8762812345, ISBN 0101901234, ISSN 2345-6789",
        "DI21.0, DE11.9, KJAB30, N02BE01, NPU02319, SNOMED CT 22298006, NCT23456789",
        "PMID: 23456789, CVR-nr. 29190623, doi:10.1177/0101901234, EudraCT 2010-023456-78",
        "0,23456789 og 23456789,5 og 10 mg @ 5 ml/t",
        "Varenumre: 45678912, 45678913 og 45678914. PMID 23456789, 23456781",
        "Kontakt lægen ved en stigning på 2000-3000",
        "Set af samme person 12.03.2021 1430, 010180.1234, 25 125000",
        "Ændring +1 250 000 000 celler, +12 15 18 20 og 5 +120 130 140",
    ],
)
def test_other_numbers_stay(text):
    assert mask(text) == text


@given(st.dates(), st.integers(0, 9999), st.sampled_from(["", "-", " ", "–"]))
def test_any_date_and_serial_is_a_cpr_number_whatever_its_checksum(day, serial, joint):
    assert mask(f"Patient {day:%d%m%y}{joint}{serial:04}.") == "Patient [CPR]."


@pytest.mark.parametrize("piece", ["1", "1 ", "12-", "a", "a.", "a@", "a@a.", "tlf +1", "ring "])
def test_long_runs_neither_hang_nor_hide_a_find(piece):
    assert mask(f"{piece * 20_000} og 010190-1234, a@b.dk").endswith(" og [CPR], [EMAIL]")


def test_the_head_of_a_column_names_its_numbers():
    rows = ["| Vagtens telefon | Varenr. | SNOMED", "| 20 30 40 50 | 45678912 | 22298006"]
    rows += ["A | 20304050 | a@b.dk | 22298006 | 27119677", "Navn | Hjem | Arbejde"]
    table = [Paragraph(row, Kind.TABLE_ROW) for row in [*rows, "B | 27119677 | 27119678"]]
    assert list(mask_paragraphs(table))[1:] == [
        "| [PHONE] | 45678912 | 22298006",
        "A | [PHONE] | [EMAIL] | 22298006 | [PHONE]",
        "Navn | Hjem | Arbejde",
        "B | [PHONE] | [PHONE]",
    ]


@pytest.mark.parametrize(
    ("rows", "masks"),
    [
        (["Morgen Middag Aften Nat", "Mandag 22 14 13 18", "Tirsdag 23 14 13 18"], 0),
        (["Hurtigtvirkende (IE) efter måltid", "22 14 13 18"], 0),
        (["Hovedpine 45 52 61 38", "Kvalme 31 22 27 19", "Feber 12 9 14 7"], 0),
        (["Navn | Dosis (IE) | Hjem", "A | 22 14 13 18 | 27 11 96 77"], 1),
        (["Dosis", "22 14 13 18, ring til Anne på 27 11 96 77"], 1),
        (
            ["Giv 5 mg", "Anne 27 11 96 77", "Vagt 70 20 30 40", "Tlf. 8 501 01", "Bo 26 14 71 82"],
            2,
        ),
        (["Kontakt ved tvivl om dosis:", "Anne 27 11 96 77", "Bo +46 8 501 01 00"], 2),
    ],
)
def test_a_row_of_figures_is_known_by_its_head_or_its_neighbours(rows, masks):
    table = [Paragraph(row, Kind.TABLE_ROW if "|" in row else Kind.TEXT) for row in rows]
    assert "".join(mask_paragraphs(table)).count("[PHONE]") == masks


def test_the_first_column_is_named_too():
    table = [Paragraph(row, Kind.TABLE_ROW) for row in ("Tlf.: | Navn", "20304050 | Anne")]
    assert list(mask_paragraphs(table)) == ["Tlf.: | Navn", "[PHONE] | Anne"]


def test_addresses_lose_only_cpr_numbers():
    assert mask_address("journaler/Hansen_0101901234.pdf") == "journaler/Hansen_[CPR].pdf"
    assert (
        mask_address("https://a.dk/p/010190-1234?x=23456789") == "https://a.dk/p/[CPR]?x=23456789"
    )
    for url in ("https://a.dk/ab010190-1234-4d4a-a716-446655440000", "https://a.dk/f0101901234e"):
        assert mask_address(url) == url


def test_general_danish_loses_next_to_nothing(real_data):
    with gzip.open(real_data / "da_general/europarl.jsonl.gz") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    assert [text for text in texts if mask(text) != text] == []


def test_nothing_is_stored_unmasked(database):
    fields = {"title": "Anne 010190-1234", "department": "Afsnit 2, tlf. 38 66 38 66"}
    pair = [document(f"{n}10190-1234.txt", "Skriv til a@b.dk", **fields) for n in (0, 1)]
    assert store(database, *pair) == {Change.NEW: 2}
    assert store(database, *pair) == {Change.UNCHANGED: 2}
    row = ("[CPR].txt", "Anne [CPR]", "Afsnit 2, tlf. [PHONE]", "Skriv til [EMAIL]")
    assert stored(database, "title", "department", "text") == [row, row]
    with database.read() as connection:
        assert source_statistics(connection)[0].masks == {"cpr": 2, "email": 2, "phone": 2}


def fill_as_version_0_1(url, *documents):
    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(schema.MIGRATIONS))
        command.upgrade(config, "0002")
        old = sa.MetaData()
        old.reflect(connection)

        def insert(table, **values):
            connection.execute(old.tables[table].insert().values(values))

        recipe = {"fingerprints": 1, "settings": {"similarity": 0.9, "min_words": 8}}
        insert("recipes", stage="clean", recipe=json.dumps(recipe))
        for each in documents:
            names = (
                "id",
                "source",
                "url",
                "file",
                "title",
                "department",
                "licence",
                "retrieved_at",
            )
            is_retired = each.url == "væk"
            insert(
                "documents",
                **{name: getattr(each, name) for name in names},
                content_hash=each.content_hash(),
                retired_at=datetime(2026, 1, 1) if is_retired else None,
            )
            for position, paragraph in enumerate(each.paragraphs):
                insert(
                    "paragraphs",
                    document_id=each.id,
                    position=position,
                    kind="text",
                    tokens=count_tokens(paragraph.text),
                    verdict="retired" if is_retired else "kept",
                    fingerprint=bytes(60),
                    text=paragraph.text,
                )
    engine.dispose()


def test_the_first_cleaning_masks_what_version_0_1_stored(database_url, tmp_path):
    long = " ".join(words(20, 0))
    first = document("a", "Rask", f"{long} 010190-1234", title="Anne 010190-1234")
    second = document("b", f"{long} 010190-1235", "* * *")
    fill_as_version_0_1(database_url, first, second, document("væk", "Cpr 010190-1236"))
    with Database(database_url) as database:
        settings = stored_settings(database)
        assert settings.similarity == 0.9
        clean(database, settings)
        assert sorted(row[1:] for row in stored(database, "text", "tokens", "verdict")) == sorted(
            [
                ("Rask", 1, "kept"),
                (f"{long} [CPR]", 23, "kept"),
                (f"{long} [CPR]", 23, "duplicate"),
                ("* * *", 3, "debris"),
                ("Cpr [CPR]", 4, "retired"),
            ]
        )
        assert not any(b"010190" in path.read_bytes() for path in tmp_path.iterdir())
        assert store(database, first, second) == {Change.UNCHANGED: 2}
