"""Every comparison of meda with its peers, one after the other, as docs/performance.md has them."""

import argparse
import shlex
import subprocess
import sys
from importlib.util import find_spec

from benchmarks.real_data import data_folder

_TEXT = ("da_medicine_leaflets", "da_general")
COMPARISONS = {
    "crawling --pages 2000": ("web_pages",),
    "crawling --pages 2000 --collection snippets": ("web_pages",),
    "extraction": ("web_pages",),
    "deduplication": _TEXT,
    "shards": _TEXT,
    "shards --real": _TEXT,
    "pipeline": _TEXT,
    "embeddings --leaflets 400": (
        "da_medicine_leaflets",
        "da_clinical_embedding_benchmark",
        "da_leaflet_sections",
    ),
    "pretraining": (),
    "classification": ("da_leaflet_sections",),
    "tagging": ("distemist", "es_clinical_cases"),
}
"""Each script with its options, and the folders of `MEDA_TEST_DATA` that it cannot do without."""


def obstacle(script: str, folders: tuple[str, ...], peer_python: str | None) -> str | None:
    data = data_folder()
    if missing := [name for name in folders if not (data and (data / name).is_dir())]:
        return f"{data} lacks {' and '.join(missing)}" if data else "MEDA_TEST_DATA is not set"
    if script == "pipeline" and not peer_python:
        return "there is no datatrove; name a Python that has it with --peer-python"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    scripts = list(dict.fromkeys(line.split()[0] for line in COMPARISONS))
    parser.add_argument("--only", nargs="+", choices=scripts, default=scripts)
    parser.add_argument(
        "--peer-python",
        default=sys.executable if find_spec("datatrove") else None,
        help="a Python that has datatrove[io,processing]",
    )
    options = parser.parse_args()
    outcomes = {}
    for line, folders in COMPARISONS.items():
        script, *arguments = line.split()
        if script not in options.only:
            continue
        if reason := obstacle(script, folders, options.peer_python):
            outcomes[line] = f"skipped: {reason}"
            continue
        if script == "pipeline":
            arguments += ["--peer-python", options.peer_python]
        command = ["-m", f"benchmarks.{script}", *arguments]
        print(f"## python {shlex.join(command)}\n", flush=True)
        outcomes[line] = "failed" if subprocess.call([sys.executable, *command]) else "done"
        print(flush=True)
    for line, outcome in outcomes.items():
        print(f"{line}: {outcome}")
    sys.exit("failed" in outcomes.values())


if __name__ == "__main__":
    main()
