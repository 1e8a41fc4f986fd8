"""The peer in `benchmarks.shards`: tokenising and grouping as masked language model scripts do.

It makes ids only, never pads, and is spared the import of torch, as meda is.
Arguments: a txt export, a model, an empty cache folder and the number of processes.
"""

import sys
from itertools import chain
from pathlib import Path

ROW_LENGTH = 512


def group_texts(batch: dict[str, list[list[int]]]) -> dict[str, list[list[int]]]:
    ids = list(chain.from_iterable(batch["input_ids"]))
    starts = range(0, len(ids) - ROW_LENGTH + 1, ROW_LENGTH)
    return {"input_ids": [ids[start : start + ROW_LENGTH] for start in starts]}


def main(text: str, model: str, cache: str, processes: str) -> None:
    sys.modules["torch"] = None
    import datasets
    from transformers import AutoTokenizer

    del sys.modules["torch"]
    datasets.disable_progress_bars()
    tokenizer = AutoTokenizer.from_pretrained(model)

    def tokenise(batch: dict[str, list[str]]) -> dict[str, list[list[int]]]:
        lines = list(filter(None, batch["text"]))
        # One pass does both steps, so the ungrouped ids are never written.
        return group_texts(
            tokenizer(lines, return_attention_mask=False, return_token_type_ids=False)
        )

    rows = 0
    for file in sorted(Path(text).glob("*.txt")):
        rows += len(
            datasets.Dataset.from_text(str(file), cache_dir=cache).map(
                tokenise,
                batched=True,
                remove_columns=["text"],
                num_proc=int(processes) if processes != "1" else None,
                new_fingerprint=file.stem,
            )
        )
    print(f"{rows:,} rows")


if __name__ == "__main__":
    main(*sys.argv[1:])
