"""JSON Lines of any size."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from meda_core.tables.table import Place, Row
from meda_core.text_files import read_lines

JSONL_SUFFIXES = (".jsonl", ".ndjson")
_DECODER = json.JSONDecoder(strict=False)


def jsonl_rows(path: Path, report: Callable[[str], None]) -> Iterator[Row]:
    """Each line that is neither blank nor an object is passed to `report`."""
    for number, line in enumerate(read_lines(path), 1):
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            fields = _DECODER.decode(line)
        except RecursionError:
            report(f"{path}, line {number}: nested about 1,000 deep or more. Leave that field out.")
            continue
        except ValueError:
            fields = None
        if isinstance(fields, dict):
            yield Row(Place(number), tuple(fields), tuple(fields.values()), line)
        else:
            report(f'{path}, line {number}: not a JSON object. Write one {{"text": …}} a line.')
