import gzip
import json
import subprocess
import sys


def test_extract_prints_a_masked_line_a_file_and_names_what_it_cannot_read(meda, tmp_path):
    (tmp_path / "a.html.gz").write_bytes(gzip.compress("<p>Sår hos 010180-1234.</p>".encode()))
    (tmp_path / "b.pdf").write_bytes(b"%PDF-1.4")
    (tmp_path / "c.html").write_text("<p></p>")
    result = meda("extract", "./a.html.gz", "b.pdf", "c.html", status=1)
    first, second = map(json.loads, result.stdout.splitlines())
    assert first == {"path": "./a.html.gz", "paragraphs": ["Sår hos [CPR]."]}
    assert second == {"path": "c.html", "paragraphs": []}
    assert "b.pdf is broken" in result.stderr
    assert not (tmp_path / "meda.db").exists()


def test_extract_needs_no_database_or_crawler(tmp_path):
    (tmp_path / "a.html").write_text("<p>A</p>")
    unused = "sqlalchemy scrapy pyarrow pypdfium2 filelock markdown_it meda_core.records"
    absent = f"sys.modules.update(dict.fromkeys({unused.split()}))"
    program = f"import sys; {absent}; from meda.cli import main; main()"
    printed = subprocess.check_output([sys.executable, "-c", program, "extract", tmp_path])
    assert json.loads(printed)["paragraphs"] == ["A"]
