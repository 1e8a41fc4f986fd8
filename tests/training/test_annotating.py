import csv
import gzip
import io
import json
import tracemalloc
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import load_workbook

from meda_core import text_files
from meda_core.errors import UserError
from meda_core.tables import workbook_writer
from tests.meda_core.workbooks import workbook
from training.classify import annotating
from training.classify.annotating import annotate


def predict(texts):
    assert texts and all(texts)
    return [("sår", 0.75) if "sår" in text else ("rask", 0.5) for text in texts]


def run(source, out, predict=predict, text_column=None, overwrite=False):
    return annotate(source, out, predict, text_column=text_column, overwrite=overwrite)


def sheet(path):
    return load_workbook(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


@pytest.fixture
def printed(tmp_path, capsys):
    def output(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        run(tmp_path / name, None, **options)
        return capsys.readouterr().out

    return output


def test_other_columns_and_empty_rows_stay_as_they_are(printed):
    content = 'ID,,x,x, Tekst \n007,, a ,1.50,"et\r\nsår"\n008,b,,, \n,,,,\n009\n'
    assert printed("a.csv", content) == (
        'ID,,x,x, Tekst ,label,probability\n007,, a ,1.50,"et\r\nsår",sår,0.75\n'
        "008,b,,, ,,\n,,,,,,\n009,,,,,,\n"
    )


@pytest.mark.parametrize(
    ("name", "content", "separator"),
    [
        ("a.csv", "Udtræk;\r\nvægt;tekst\r\n-5,5;sår, dybt\r\n".encode("cp1252"), ";"),
        ("a.csv", "sep=;\nvægt;tekst\n-5,5;sår, dybt\n".encode("utf-8-sig"), ";"),
        ("a.csv.gz", gzip.compress("vægt;tekst\n-5,5;sår, dybt".encode()), ";"),
        ("a.txt", 'Udtræk\t\r\nvægt\ttekst\r\n-5,5\t"sår, dybt"\r\n'.encode("utf-16"), "\t"),
    ],
)
def test_a_file_from_danish_excel_opens_in_it_again(printed, name, content, separator):
    expected = "\ufeffvægt;tekst;label;probability\r\n-5,5;sår, dybt;sår;0,75\r\n"
    assert printed(name, content) == expected.replace(";", separator)


def test_a_text_a_line(printed):
    assert printed("a.txt", '"sår", dybt\n\nSætning\n') == (
        'text,label,probability\n"""sår"", dybt",sår,0.75\n,,\nSætning,rask,0.5\n'
    )
    assert printed("a.csv", "Tekst\r\nsår, dybt\r\n".encode("cp1252")) == (
        "\ufeffTekst;label;probability\r\nsår, dybt;sår;0,75\r\n"
    )


def test_json_keeps_its_spelling_and_a_label_on_any_line_is_kept(printed):
    first = '{"Text":"sår","n":1.10,"id":12345678901234567890,"a":{"b":[null,"\\ud800"]}}'
    assert printed("a.jsonl", f'{first}\n\n{{ }}\n{{"text": NaN, "Label": 1}}').splitlines() == [
        first[:-1] + ', "predicted_label": "sår", "probability": 0.75}',
        '{"predicted_label": null, "probability": null}',
        '{"text": NaN, "Label": 1, "predicted_label": null, "probability": null}',
    ]


def test_each_run_adds_columns_of_its_own(printed):
    content = "note\na\n"
    for _ in range(3):
        content = printed("a.csv", content, text_column="Note")
    assert content.split()[0] == (
        "note,label,probability,predicted_label,predicted_probability,"
        "predicted_label_2,predicted_probability_2"
    )


def test_one_format_becomes_another(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "sår"}\n{"a": [true], "text": "\\ud800b"}')
    assert run(tmp_path / "a.jsonl", tmp_path / "new/b.TSV") == 2
    assert (tmp_path / "new/b.TSV").read_text() == (
        "text\ta\tlabel\tprobability\nsår\t\tsår\t0.75\n\\ud800b\t[true]\trask\t0.5\n"
    )
    (tmp_path / "c.csv").write_text("x,x,text\n01,2,\n")
    assert run(tmp_path / "c.csv", tmp_path / "d.jsonl") == 0
    expected = {"x": "01", "x_2": "2", "text": "", "label": None, "probability": None}
    assert json.loads((tmp_path / "d.jsonl").read_text()) == expected


def test_no_cell_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", " =A1", "@SUM(A1)", "-2+3", "+cmd|' /C calc'!A0", "- ingen feber"]
    texts = ["{=A1}", "http://a.test", "007", "1.000", "1,50", "1234567890123456", "-", "+/-"]
    source = tmp_path / "a.csv"
    source.write_text("\n".join(["=x;text", *(f"{c};a" for c in [*formulas, *texts, -5, "-0,5"])]))
    for suffix in ("csv", "xlsx"):
        run(source, tmp_path / f"b.{suffix}", lambda texts: [("=B1", 1.0)] * len(texts))
    rows = [line.split(";") for line in (tmp_path / "b.csv").read_text("utf-8-sig").splitlines()]
    guarded = [f"'{cell}" for cell in ["=x", *formulas]]
    assert ([row[0] for row in rows], rows[1][2]) == ([*guarded, *texts, "-5", "-0,5"], "'=B1")
    assert [row[0] for row in sheet(tmp_path / "b.xlsx")] == ["=x", *formulas, *texts, -5, -0.5]
    content = zipfile.ZipFile(tmp_path / "b.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in content and b"hyperlink" not in content


def test_a_workbook_keeps_its_types(tmp_path):
    times = [date(2026, 1, 2), datetime(2026, 1, 2, 3, 4, 5), time(8, 30), timedelta(hours=30)]
    header, cells = [*"abcdefgh", "Sætning"], ["12", 12, 0.1, True, *times, "sår"]
    source = workbook(tmp_path / "a.xlsx", [["Titel"], header, cells, [], [*[None] * 8, "b"]])
    run(source, tmp_path / "b.xlsx")
    assert sheet(tmp_path / "b.xlsx") == [
        [*header, "label", "probability"],
        [*cells, "sår", 0.75],
        [""] * 11,
        [*[""] * 8, "b", "rask", 0.5],
    ]


CELL = st.lists(
    st.sampled_from([*"aå0 ,;|\t\r\n\"'\\<&😊\x01", "_x000D_", "<r>", "</r>"]), max_size=5
).map("".join)


@given(st.lists(st.tuples(CELL, CELL), max_size=4), st.sampled_from(",;"))
def test_any_cell_survives(tmp_path_factory, rows, separator):
    folder, rows = tmp_path_factory.mktemp("cells"), [["x", "text"], *map(list, rows), ["a", "a"]]
    with (folder / "a.csv").open("w", newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows(rows)
    for suffix in ("csv", "jsonl", "xlsx"):
        run(folder / "a.csv", folder / f"b.{suffix}")
    written = io.StringIO((folder / "b.csv").read_bytes().decode("utf-8-sig"), newline="")
    assert [row[:2] for row in csv.reader(written, delimiter=separator)] == rows
    lines = (folder / "b.jsonl").read_bytes().splitlines()
    assert [list(json.loads(line).values())[:2] for line in lines] == rows[1:]
    typed = [[0 if cell == "0" else cell for cell in row] for row in rows]
    assert [row[:2] for row in sheet(folder / "b.xlsx")] == typed


@pytest.mark.parametrize(
    ("name", "content", "out", "message"),
    [
        ("a.csv", "hemmelig,a\n", "b.csv", "no header with the column text.*--text-column"),
        ("a.txt", "id\thémmelig\n1\themmelig\n", "b.csv", "no header"),
        ("a.jsonl", '{"hemmelig": 1}', "b.csv", "no header"),
        ("a.jsonl", '{"text": "a"}\n{"text": ["hemmelig"]}', "b.csv", "line 2: .* several values"),
        ("a.csv", "tekst,sætning\na,b\n", "b.csv", "both 'tekst' and 'sætning'"),
        ("a.csv", "id,text\n1,a\n2,hemmelig,b\n", "b.csv", "line 3: more cells"),
        ("a.csv", "text\na\n", "b.docx", "ends in .csv"),
        ("a.csv", "text\na\n", "a.csv", "is the file that is read"),
        ("a.txt", "a\n" + "hemmelig" * 5000, "b.xlsx", "line 2: a cell has over 32,767"),
        ("a.txt", "a\nb\nc\n", "b.xlsx", "has over 2 rows"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_show_before_any_prediction(tmp_path, monkeypatch, name, content, out, message):
    monkeypatch.setattr(workbook_writer, "MAX_ROWS", 3)
    monkeypatch.setattr(annotating, "BATCH_TEXTS", 1)
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message) as raised:
        run(tmp_path / name, tmp_path / out, predict=None, overwrite=True)
    assert "hemmelig" not in str(raised.value).replace(str(tmp_path), "")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["b.csv", "b.xlsx"])
def test_a_file_is_replaced_only_when_asked_and_only_by_a_whole_one(tmp_path, name):
    source, out = tmp_path / "a.txt", tmp_path / name
    source.write_text("a\n")
    out.write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        run(source, out)
    with pytest.raises(ZeroDivisionError):
        run(source, out, lambda texts: 1 / 0, overwrite=True)
    assert (out.read_text(), sorted(tmp_path.iterdir())) == ("mine", [source, out])
    assert run(source, out, overwrite=True) == 1


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 2**16)
    monkeypatch.setattr(annotating, "BATCH_TEXTS", 100)
    source = tmp_path / "a.csv"
    source.write_text("id,text\n" + "".join(f"{n},sår{'a' * 4000}\n" for n in range(3000)))
    tracemalloc.start()
    assert run(source, tmp_path / "b.csv") == 3000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < source.stat().st_size / 3
