"""The public data that the benchmarks read from the folder `MEDA_TEST_DATA`."""

import gzip
import json
import os
from pathlib import Path


def data_folder() -> Path | None:
    return Path(folder).resolve() if (folder := os.environ.get("MEDA_TEST_DATA")) else None


def leaflets(data: Path) -> list[dict[str, str]]:
    """Danish medicine leaflets from the European Medicines Agency: `id`, `text` and `split`."""
    with gzip.open(data / "da_medicine_leaflets/leaflets.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]
