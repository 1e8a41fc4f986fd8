import gzip

import pytest

from meda_core import text_files
from meda_core.errors import UserError
from meda_core.records import read_jsonl, read_table, read_text

ROWS = [("Sår på øret, højre side", "ja"), ('Ingen "blødning"; ingen feber', "nej")]
COMMAS = 'text,label\n"Sår på øret, højre side",ja\n"Ingen ""blødning""; ingen feber",nej\n'
SEMICOLONS = 'text;label\r\nSår på øret, højre side;ja\r\n"Ingen ""blødning""; ingen feber";nej\r\n'


def table(path):
    return [(row.text("text"), row.text("label")) for row in read_table(path, ("text", "label"))]


@pytest.mark.parametrize(
    "content",
    [
        COMMAS.encode(),
        COMMAS.encode("utf-8-sig"),
        COMMAS.encode("utf-16"),
        COMMAS.replace("\n", "\r").encode(),
        COMMAS.replace("text,label", " Text , LABEL ").encode(),
        SEMICOLONS.encode("cp1252"),
        ("Blødninger 2026;\r\n;\r\n" + SEMICOLONS + ";\r\n\r\n").encode("cp1252"),
        ("sep=;\n" + SEMICOLONS).encode(),
        SEMICOLONS.replace("t;l", "t\tl").replace(";j", "\tj").replace(";n", "\tn").encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    assert table(tmp_path / "a.csv") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sætning,klasse\nhemmelig,ja\n", "no header with the columns text and label"),
        ('text\tlabel\n"hemmelig\tja\nb\tnej\n5"\tja\n', "line 2: a quotation mark opens a cell"),
        ("text,label,text\nhemmelig,ja,b\n", "two columns named 'text'"),
        ("text,label\na,ja\nhemmelig, mere,ja\n", "line 3: more cells than the header"),
        ('text,label\na,ja\n"hemmelig,ja\nb,nej\n', "line 3: a quotation mark is out of place"),
    ],
)
def test_an_ambiguous_table_is_refused_without_quoting_it(tmp_path, content, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(UserError, match=message) as raised:
        table(tmp_path / "a.csv")
    assert "hemmelig" not in str(raised.value)


def test_jsonl_is_read_across_blocks_and_bad_lines_are_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 10)
    lines = ['{"Text": "æ\u2028ø"}', "", "[1]", '{"text": "å"}', '{"text": ', "[" * 100_000]
    path = tmp_path / "a.JSONL.gz"
    path.write_bytes(gzip.compress("\r\n".join(lines).encode()))
    problems = []
    read = [(record.line, record.fields) for record in read_jsonl(path, problems.append)]
    assert read == [(1, {"text": "æ\u2028ø"}), (4, {"text": "å"})]
    assert [problem.split(":")[0] for problem in problems] == [
        f"{path}, line {n}" for n in (3, 5, 6)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["Sår", "Øl", "½", "ændret MM/ÅÅÅÅ", "5 µg på én gang – højst", "æøå ÆØÅ " * 500]
)
def test_danish_letters_survive(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


def test_a_cut_or_oversized_gzip_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_BYTES", 2**20)
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 10)
    path, packed = tmp_path / "a.txt.gz", gzip.compress(b"a" * 2**21)
    path.write_bytes(packed)
    with pytest.raises(UserError, match="is over 1 MiB"):
        read_text(path)
    with pytest.raises(UserError, match="a line of over 1 MiB"):
        list(read_jsonl(path, print))
    path.write_bytes(packed[:100])
    with pytest.raises(UserError, match="not a whole gzip file"):
        read_text(path)


@pytest.mark.parametrize(
    "content",
    [
        "Sår på".encode()[:-1],
        "Sår ".encode() + "på".encode("cp1252"),
        "højre".encode("mac_roman"),
        "højre".encode("cp865"),
    ],
)
def test_damaged_utf8_and_old_encodings_are_refused_rather_than_garbled(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(UserError, match="cut short, mixes encodings"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_table_is_read_across_blocks_whatever_comes_late(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 10)
    monkeypatch.setattr(text_files, "MAX_BYTES", 100)
    late = "sår\r\npå øret" + " 😊" * (encoding != "cp1252")
    content = "text;label\r\n" + "a;ja\r\n" * 200 + f'"{late}";nej\r\n'
    (tmp_path / "a.csv").write_bytes(content.encode(encoding))
    assert table(tmp_path / "a.csv") == [("a", "ja")] * 200 + [(late, "nej")]


def test_rows_are_numbered_as_a_spreadsheet_and_an_editor_show_them(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text('sep=;\nTitel\n\n"pt\nid";text\n1;"a\nb"\n\n2;c\n')
    places = [str(record.place) for record in read_table(path, ["text"])]
    assert places == ["row 4 (line 6)", "row 6 (line 9)"]


@pytest.mark.parametrize(
    "content",
    [
        "ord,mål,score\nsår,øre,5\n",
        "Udtræk, januar;;\n;;\nOrd;Mål;Score\nsår;øre;5\n",
        "sep=;\nUdtræk;2026\nord;mål;score\nsår;øre;5\n",
        "Udtræk, januar, 2026\n\nord\tmål\tscore\nsår\tøre\t5\n",
    ],
)
def test_without_columns_the_header_is_the_first_row_that_is_no_title(tmp_path, content):
    (tmp_path / "a.csv").write_text(content)
    (record,) = read_table(tmp_path / "a.csv", ())
    assert record.fields == {"ord": "sår", "mål": "øre", "score": "5"}


def test_a_stand_in_serves_only_where_the_name_is_absent(tmp_path):
    path, column = tmp_path / "a.csv", ("text", "tekst", "sætning")
    for header, expected in (("id,SÆTNING", "b"), ("text,tekst", "a")):
        path.write_text(f"{header}\na,b\n")
        assert [record.text("text") for record in read_table(path, [column])] == [expected]


def test_tab_separated_text_may_be_quoted_or_not(tmp_path):
    (tmp_path / "a.tsv").write_text('text\tlabel\n"Av" sagde han\tja\n"a\nb\tc"\tnej\n')
    assert table(tmp_path / "a.tsv") == [('"Av" sagde han', "ja"), ("a\nb\tc", "nej")]
