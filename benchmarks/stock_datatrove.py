"""The peer in `benchmarks.pipeline`: reading, masking, filtering and MinHash dedup in datatrove.

It uses meda's shingles and bands, splits words at spaces (datatrove's own choice for Danish is
spaCy, which is slower) and compresses nothing. It does less than meda: its language filter needs
a download and is left out, it masks only e-mail and IP addresses, it does not verify candidates,
and it writes paragraphs without joining them to documents again.
Arguments: a folder of JSONL files, an empty folder and the number of processes.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.filters import GopherQualityFilter
from datatrove.pipeline.formatters import PIIFormatter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.word_tokenizers import WordTokenizer


class AtSpaces(WordTokenizer):
    def word_tokenize(self, text: str) -> list[str]:
        return text.split()

    def sent_tokenize(self, text: str) -> list[str]:
        return [text]

    def span_tokenize(self, text: str) -> list[tuple[int, int]]:
        return [(0, len(text))]


def to_paragraphs(documents: Iterator[Document], rank: int, world_size: int) -> Iterator[Document]:
    for document in documents:
        for position, line in enumerate(document.text.splitlines()):
            yield Document(line, f"{document.id}/{position}")


def main(source: str, out: str, processes: str) -> None:
    config, cores = minhash.MinhashConfig(3, 12, 5), int(processes)
    stages = [
        (
            cores,
            JsonlReader(source, add_file_path=False),
            PIIFormatter(),
            to_paragraphs,
            GopherQualityFilter(
                min_doc_words=1,
                max_avg_word_length=30,
                max_bullet_lines_ratio=None,
                max_non_alpha_words_ratio=0.3,
                min_stop_words=None,
                language=AtSpaces(),
            ),
            JsonlWriter(f"{out}/filtered", compression=None),
            minhash.MinhashDedupSignature(f"{out}/signatures", config, AtSpaces()),
        ),
        (
            config.num_buckets,
            minhash.MinhashDedupBuckets(
                f"{out}/signatures", f"{out}/buckets", config=config, lines_to_buffer=10_000
            ),
        ),
        (1, minhash.MinhashDedupCluster(f"{out}/buckets", f"{out}/removed", config)),
        (
            cores,
            JsonlReader(f"{out}/filtered", add_file_path=False),
            minhash.MinhashDedupFilter(f"{out}/removed"),
            JsonlWriter(f"{out}/kept", compression=None),
        ),
    ]
    for number, (tasks, *steps) in enumerate(stages):
        logs = f"{out}/logs/{number}"
        LocalPipelineExecutor(steps, tasks, min(tasks, cores), logs, start_method="fork").run()
    kept = sum(file.read_bytes().count(b"\n") for file in Path(out, "kept").iterdir())
    print(f"{kept:,} paragraphs kept")


if __name__ == "__main__":
    main(*sys.argv[1:])
