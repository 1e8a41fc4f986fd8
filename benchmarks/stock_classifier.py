"""The peers in `benchmarks.classification`: `Trainer`, and the `transformers` pipeline.

Both run in the precision that meda chooses. `--tuned` adds what an expert would: batches of like
length and, in training, frozen word embeddings and the attention that is faster on a CPU.
"""

import argparse
import csv
import json
from pathlib import Path

import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    Trainer,
    TrainingArguments,
    pipeline,
)

from training.runtime import fastest_precision
from training.settings import ClassifySettings, Precision, TrainSettings

BATCH_SIZE = 32
ON_GPU = torch.cuda.is_available()
PRECISION = fastest_precision(torch.device("cuda" if ON_GPU else "cpu"))
DTYPE = {Precision.BF16: torch.bfloat16, Precision.FP16: torch.float16}.get(PRECISION)


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def write_rows(path: Path, rows: list[dict[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def attention(tuned: bool) -> str:
    return "eager" if tuned and not ON_GPU else "sdpa"


def training_arguments(
    out: Path, recipe: TrainSettings, epochs: int, batch_size: int, tuned: bool
) -> TrainingArguments:
    return TrainingArguments(
        output_dir=str(out),
        num_train_epochs=epochs,
        per_device_train_batch_size=batch_size,
        per_device_eval_batch_size=batch_size,
        learning_rate=recipe.learning_rate,
        warmup_steps=recipe.warmup_share,
        weight_decay=recipe.weight_decay,
        optim="adamw_torch_fused",
        train_sampling_strategy="group_by_length" if tuned else "random",
        use_cpu=not ON_GPU,
        bf16=PRECISION is Precision.BF16,
        fp16=PRECISION is Precision.FP16,
        dataloader_pin_memory=ON_GPU,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )


def train(data: Path, model: str, out: Path, epochs: int, tuned: bool) -> None:
    recipe, tokenizer = ClassifySettings(), AutoTokenizer.from_pretrained(model)
    rows = {split: read_rows(data / f"{split}.csv") for split in ("train", "validation", "test")}
    classes = sorted({row["label"] for row in rows["train"]})
    splits = {
        split: [
            {"input_ids": ids, "label": classes.index(row["label"])}
            for row, ids in zip(part, tokenizer([r["text"] for r in part]).input_ids, strict=True)
        ]
        for split, part in rows.items()
    }
    torch.manual_seed(recipe.seed)
    network = AutoModelForSequenceClassification.from_pretrained(
        model, num_labels=len(classes), attn_implementation=attention(tuned)
    )
    network.get_input_embeddings().requires_grad_(not tuned)
    arguments = training_arguments(out, recipe, epochs, BATCH_SIZE, tuned)
    trainer = Trainer(network, arguments, DataCollatorWithPadding(tokenizer), splits["train"])
    trainer.train()
    results = {}
    for split in ("validation", "test"):
        output = trainer.predict(splits[split])
        results[split] = {"accuracy": (output.predictions.argmax(1) == output.label_ids).mean()}
    trainer.save_model()
    (out / "results.json").write_text(json.dumps(results))


def predict(file: Path, model: str, out: Path, tuned: bool) -> None:
    classify = pipeline("text-classification", model, dtype=DTYPE, batch_size=BATCH_SIZE)
    rows = read_rows(file)
    order = sorted(rows, key=lambda row: len(row["text"])) if tuned else rows
    for row, found in zip(
        order, classify([r["text"] for r in order], truncation=True), strict=True
    ):
        row |= {"label": found["label"], "probability": found["score"]}
    write_rows(out, rows)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=["train", "predict"])
    parser.add_argument("input", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--tuned", action="store_true")
    options = parser.parse_args()
    if options.job == "train":
        train(options.input, options.model, options.out, options.epochs, options.tuned)
    else:
        predict(options.input, options.model, options.out, options.tuned)


if __name__ == "__main__":
    main()
