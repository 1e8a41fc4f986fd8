import io

import pytest

from corpus.files.printing import print_files
from tests.corpus.formats.packages import docx

TOO_MUCH = {
    "tags.html": (lambda: b"<p>a" * 2_000_001, "over 2,000,000 tags"),
    "deep.html": (lambda: b"<div>" * 600, "512 deep"),
    "marks.md": (lambda: b"*a*\n" * 700_000, "over 2,000,000 lines and marks"),
    "lines.txt": (lambda: b"a\n" * 10_000_001, "over 10,000,000 lines"),
    "deep.docx": (lambda: docx("<w:sdt>" * 300 + "</w:sdt>" * 300), "over 256 deep"),
    "deep.jsonl": (lambda: b"[" * 100_000, "nested about 1,000 deep"),
    "cell.csv": (lambda: b'text,id\n"' + b"ord og ord\n" * 100_000, "a cell is over 1 MiB"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_file_past_a_limit_is_refused_with_the_limit(name, tmp_path, monkeypatch):
    monkeypatch.setattr("meda_core.tables.delimited.MAX_BYTES", 2**20)
    content, limit = TOO_MUCH[name]
    (tmp_path / name).write_bytes(content())
    (problem,) = print_files([str(tmp_path / name)], io.BytesIO()).shown
    assert limit in problem
