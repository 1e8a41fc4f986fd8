"""`meda export --format shards` beside `datasets.map` with `group_texts`, on the same cores.

Both are timed as commands, from start to exit. The peer reads meda's txt export, and is run with
the tokenizer's threads and with a process a core. Its better time counts.
"""

import argparse
import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from benchmarks.commands import measure, meda
from benchmarks.generated_text import write_corpus
from benchmarks.real_data import data_folder
from meda_core.parallel import available_cores

MODEL = "google-bert/bert-base-multilingual-cased"
PARAGRAPHS_CHECKED = 20_000


def has_own_ids(text: Path, shards: Path, tokenizer: PreTrainedTokenizerBase) -> bool:
    """Whether the first rows hold the ids that the tokenizer gives the first paragraphs."""
    with (text / "train.txt").open(encoding="utf-8") as stream:
        lines = [line.rstrip("\n") for line in islice(stream, PARAGRAPHS_CHECKED)]
    encoded = tokenizer(lines, add_special_tokens=False, verbose=False)["input_ids"]
    own, at = "".join(chr(key) for ids in encoded for key in ids), 0
    frame = [tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id]
    earlier = []
    for row in np.load(shards / "train-00000.npy"):
        body = "".join(map(chr, row[~np.isin(row, frame)]))
        while not own.startswith(body[: len(own) - at], at):
            # Only a row that repeats an earlier one may be missing.
            if not (repeat := next((one for one in earlier if own.startswith(one, at)), "")):
                return False
            at += len(repeat)
        earlier.append(body)
        if (at := at + len(body)) >= len(own):
            return True
    return False


def compare(folder: Path, model: str, database: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(model)  # Any download comes before the timing.
    shards, text = folder / "shards", folder / "text"
    same = (sys.executable, "-m", "benchmarks.stock_grouping", text, model)
    ours = meda("export", shards, "--tokenizer", model, "--overwrite", "--db", database)
    print(f"\n{model}\n  {'meda':22}{ours}  {ours.output}")
    peers = []
    for processes in sorted({1, available_cores()}):
        with tempfile.TemporaryDirectory(dir=folder) as cache:
            peers.append(measure(*same, cache, processes))
        print(f"  {f'datasets, num_proc={processes}':22}{peers[-1]}  {peers[-1].output}")
    by_clock = min(peer.seconds for peer in peers) / ours.seconds
    by_cpu = min(peer.cpu_seconds for peer in peers) / ours.cpu_seconds
    print(f"  meda is {by_clock:.1f}x as fast ({by_cpu:.1f}x by CPU time). The target is 4x.")
    print(f"  The ids are the tokenizer's own: {has_own_ids(text, shards, tokenizer)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=30_000_000, help="of generated text")
    parser.add_argument("--real", action="store_true", help="use the public text as it is instead")
    parser.add_argument("--model", nargs="+", default=[MODEL])
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if (data := data_folder()) is None:
        print("Skipped: MEDA_TEST_DATA is not set.")
        return
    with tempfile.TemporaryDirectory() as name:
        folder, database = Path(name), f"sqlite:///{name}/meda.db"
        if arguments.real:
            files = [*data.glob("da_medicine_leaflets/*.gz"), *data.glob("da_general/*.gz")]
        else:
            files = [folder / "input"]
            write_corpus(files[0], data, arguments.words, seed=arguments.seed)
        meda("import", *files, "--source", "benchmark", "--db", database)
        print(meda("export", folder / "text", "--format", "txt", "--db", database).output)
        for model in arguments.model:
            compare(folder, model, database)


if __name__ == "__main__":
    main()
