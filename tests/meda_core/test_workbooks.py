import zipfile
from datetime import date, datetime

import pytest

from meda_core.errors import UserError
from meda_core.records import read_table
from meda_core.tables import workbook_size
from tests.meda_core.workbooks import workbook

TABLE = [["Text", "label"], ["hemmelig", "ja"]]


def refusal(path):
    with pytest.raises(UserError) as raised:
        list(read_table(path, ["text"]))
    assert "hemmelig" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("columns", [(), ("text", "n")])
def test_cells_read_as_they_show_with_the_row_numbers_of_excel(tmp_path, columns):
    rows = [
        ["Udtræk", date(2026, 1, 1)],
        [],
        ["Text", "n", "dato"],
        ["et\nsår", 1.0, date(2026, 1, 31)],
        [],
        ["007", 2.5, datetime(2026, 1, 31, 8, 30)],
    ]
    path = workbook(tmp_path / "a.XLSX", [], rows, corner=(2, 1))
    assert [(str(record.place), record.fields) for record in read_table(path, columns)] == [
        ("row 6", {"text": "et\nsår", "n": "1", "dato": "2026-01-31"}),
        ("row 8", {"text": "007", "n": "2.5", "dato": "2026-01-31 08:30:00"}),
    ]


def test_the_one_visible_sheet_with_the_columns_is_read(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["Vejledning"]], TABLE, TABLE, hidden=[2])
    assert [record.text("label") for record in read_table(path, ["text"])] == ["ja"]
    assert "in sheets 2 and 3" in refusal(workbook(path, [["Vejledning"]], TABLE, TABLE))
    assert "no header with the column text" in refusal(workbook(path, TABLE[1:]))


def test_encrypted_and_damaged_workbooks_are_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", TABLE)
    for content in (path.read_bytes()[:-200], b"text\nhemmelig\n", b""):
        path.write_bytes(content)
        assert "not a whole Excel workbook" in refusal(path)
    path.write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504))
    assert "is encrypted" in refusal(path)
    assert "Save it as .xlsx" in refusal(path.rename(tmp_path / "a.xls"))


def test_a_workbook_that_would_fill_the_memory_is_refused(tmp_path, monkeypatch):
    path = workbook(tmp_path / "a.xlsx", [*TABLE, *[[]] * 9997, [None] * 9999 + ["x"]])
    assert "10,000 rows by 10,000 columns" in refusal(path)
    monkeypatch.setattr(workbook_size, "MAX_UNPACKED_BYTES", 2**20)
    with zipfile.ZipFile(workbook(path, TABLE), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", bytes(2**20))
    assert "unpacks to over 1 MiB" in refusal(path)
    assert "unpacks to over 1 MiB" in refusal(workbook(path, [*TABLE, *[["a" * 30_000]] * 40]))
