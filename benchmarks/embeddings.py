"""`meda embed train` beside gensim and the fastText library: time, memory, size and quality.

Each is a process that goes from text to a `.bin` and a `.vec`, with the same settings and threads.
The peers get their text ready-spaced, for free, and the number of buckets that meda chose.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.real_data import data_folder, leaflets
from meda_core import cards
from meda_core.parallel import available_cores

GENSIM = """
from gensim.models.fasttext import FastText, save_facebook_model
model = FastText(
    corpus_file="spaced.txt", vector_size={dimensions}, epochs={epochs}, window={window},
    negative={negatives}, ns_exponent=0.5, sg=int("{architecture}" == "skipgram"),
    min_n={min_ngram}, max_n={max_ngram}, min_count={min_count}, alpha={learning_rate},
    min_alpha=0, sample={subsample}, bucket={buckets}, seed={seed}, workers={threads},
)
save_facebook_model(model, "out/vectors.bin")
model.wv.save_word2vec_format("out/vectors.vec")
"""
FASTTEXT = """
import fasttext
model = fasttext.train_unsupervised(
    "spaced.txt", model="{architecture}", dim={dimensions}, epoch={epochs}, ws={window},
    neg={negatives}, minn={min_ngram}, maxn={max_ngram}, minCount={min_count}, lr={learning_rate},
    t={subsample}, bucket={buckets}, thread={threads}, verbose=0,
)
model.save_model("out/vectors.bin")
line = "%s" + " %.5g" * {dimensions} + "\\n"
with open("out/vectors.vec", "w", encoding="utf-8") as stream:
    print(len(model.words), {dimensions}, file=stream)
    stream.writelines(line % (w, *model.get_word_vector(w).tolist()) for w in model.words)
"""
MEDA = ("-m", "meda", "embed")


def measure(folder: Path, *command: object) -> dict[str, float]:
    """Runs Python in an empty `out`."""
    (folder / "out").mkdir(exist_ok=True)
    for file in (folder / "out").iterdir():
        file.unlink()
    started = time.monotonic()
    words = [sys.executable, *map(str, command)]
    process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {words}")
    return {
        "seconds": time.monotonic() - started,
        "CPU seconds": usage.ru_utime + usage.ru_stime,
        "peak MB": usage.ru_maxrss / 1000,
        ".bin MB": (folder / "out/vectors.bin").stat().st_size / 1e6,
    }


def quality(vectors: Path, data: Path) -> dict[str, float]:
    """In percent: means over the benchmark's files, and a linear classifier on mean vectors."""
    from sklearn.linear_model import RidgeClassifier

    from meda_core.records import read_table
    from training.embed.question_files import read_questions
    from training.embed.scores import evaluate
    from training.embed.space import Space
    from training.embed.vectors import load_vectors

    space, found = Space(load_vectors(vectors)), defaultdict(list)
    for questions in read_questions(data / "da_clinical_embedding_benchmark"):
        result = evaluate(space, questions)
        if questions.kind == "similarity":
            found["similarity (Spearman)"].append(result["all"]["spearman"])
        else:
            found[questions.kind].append(result["all"]["accuracy"])

    def examples(split: str) -> tuple[object, list[str]]:
        [path] = (data / "da_leaflet_sections").glob(f"{split}.*")
        rows = list(read_table(path, ["text", "label"]))
        return space.directions([r.text("text") for r in rows]), [r.text("label") for r in rows]

    found["sections"] = [RidgeClassifier(0.1).fit(*examples("train")).score(*examples("test"))]
    return {name: 100 * statistics.mean(scores) for name, scores in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leaflets", type=int, help="default: the whole train split")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--threads", type=int, default=available_cores())
    parser.add_argument("--architecture", choices=["cbow", "skipgram"], default="cbow")
    parser.add_argument("--repeats", type=int, default=1, help="seeds to take the mean of")
    parser.add_argument("--stock", action="store_true", help="add gensim with 2M buckets")
    arguments = parser.parse_args()
    if (data := data_folder()) is None:
        print("Skipped: MEDA_TEST_DATA is not set.")
        return
    from training.embed.vectors import words_of

    texts = [record["text"] for record in leaflets(data) if record["split"] == "train"]
    lines = "\n".join(texts[: arguments.leaflets]).splitlines()
    options = [
        f"--{name}={vars(arguments)[name]}" for name in ("epochs", "threads", "architecture")
    ]
    runs = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as judge:
        folder = Path(scratch)
        (folder / "text.txt").write_text("\n".join(lines), encoding="utf-8")
        spaced = "\n".join(" ".join(words_of(line)) for line in lines)
        (folder / "spaced.txt").write_text(spaced, encoding="utf-8")

        def run(name: str, *command: object) -> None:
            # Judged in another process, since a child's peak memory starts at its parent's.
            figures = measure(folder, *command)
            runs[name].append(figures | judge.submit(quality, folder / "out", data).result())

        for seed in range(arguments.repeats):
            run("meda", *MEDA, "train", "text.txt", "--out=out", f"--seed={seed}", *options)
            results = json.loads((folder / "out/results.json").read_bytes())
            same = results["settings"] | {name: results[name] for name in ("buckets", "threads")}
            run("gensim", "-c", GENSIM.format_map(same))
            run("fastText", "-c", FASTTEXT.format_map(same))
            if arguments.stock:
                run("gensim, 2M buckets", "-c", GENSIM.format_map(same | {"buckets": 2_000_000}))

    print(f"{results['tokens']:,} tokens, {results['buckets']:,} buckets, {' '.join(options)}\n")
    means = {
        name: {key: statistics.mean(each[key] for each in repeats) for key in repeats[0]}
        for name, repeats in runs.items()
    }
    rows = [
        [name, f"{row['seconds'] / means['meda']['seconds']:.2f}"]
        + [f"{value:.1f}" for value in row.values()]
        for name, row in means.items()
    ]
    print(cards.table(["trainer", "time / meda's", *means["meda"]], rows))


if __name__ == "__main__":
    main()
