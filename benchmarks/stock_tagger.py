"""The peers in `benchmarks.tagging`: `Trainer`, and the `transformers` pipeline.

Neither loses text: what does not fit in a row overflows into the next. `--tuned` adds what an
expert would in training: frozen word embeddings and the attention that is faster on a CPU.
"""

import argparse
import json
from pathlib import Path

import torch
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    pipeline,
)

from benchmarks.stock_classifier import DTYPE, attention, training_arguments
from training.ner.data import read_documents
from training.ner.formats.texts import read_texts
from training.ner.formats.writing import write_mentions
from training.ner.mentions import Document, Mention, outermost
from training.ner.settings import NerSettings
from training.ner.tags import tag_names

TOKENS_PER_STEP = 2048


def _tag(off0: int, off1: int, mentions: list[Mention], tags: list[str]) -> int:
    for mention in mentions:
        if mention.off0 < off1 and off0 < mention.off1:
            return tags.index(f"{'B' if off0 <= mention.off0 else 'I'}-{mention.label}")
    return 0 if off1 else -100


def train(data: Path, model: str, out: Path, window: int, tuned: bool) -> None:
    recipe, tokenizer = NerSettings(), AutoTokenizer.from_pretrained(model)
    documents = read_documents(data / "train.jsonl")
    tags = tag_names(sorted({m.label for document in documents for m in document.mentions}))
    rows = []
    for document in documents:
        mentions = outermost(document.mentions)
        cut = tokenizer(
            document.text,
            max_length=window,
            truncation=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        rows += [
            {"input_ids": ids, "labels": [_tag(*place, mentions, tags) for place in offsets]}
            for ids, offsets in zip(cut.input_ids, cut.offset_mapping, strict=True)
        ]
    torch.manual_seed(recipe.seed)
    network = AutoModelForTokenClassification.from_pretrained(
        model, id2label=dict(enumerate(tags)), attn_implementation=attention(tuned)
    )
    network.get_input_embeddings().requires_grad_(not tuned)
    arguments = training_arguments(out, recipe, 1, TOKENS_PER_STEP // window, tuned)
    collator = DataCollatorForTokenClassification(tokenizer)
    trainer = Trainer(network, arguments, collator, rows, processing_class=tokenizer)
    seconds = trainer.train().metrics["train_runtime"]
    trainer.save_model()
    (out / "results.json").write_text(json.dumps({"seconds": seconds}))


def predict(texts: Path, model: str, out: Path, tuned: bool) -> None:
    """By default in fp32 and rows of 512. Tuned, in meda's precision and rows of 128."""
    tag = pipeline(
        "token-classification",
        model,
        dtype=DTYPE if tuned else torch.float32,
        aggregation_strategy="average",
        stride=32 if tuned else 128,
        batch_size=16 if tuned else 8,
    )
    tag.tokenizer.model_max_length = 128 if tuned else 512
    documents = list(read_texts(texts))
    found = (
        Document(
            each.name,
            each.text,
            tuple(Mention(m["start"], m["end"], m["entity_group"], m["word"]) for m in mentions),
        )
        for each, mentions in zip(documents, tag([each.text for each in documents]), strict=True)
    )
    write_mentions(found, out, None, overwrite=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=["train", "predict"])
    parser.add_argument("input", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--window", type=int, default=512)
    parser.add_argument("--tuned", action="store_true")
    options = parser.parse_args()
    if options.job == "train":
        train(options.input, options.model, options.out, options.window, options.tuned)
    else:
        predict(options.input, options.model, options.out, options.tuned)


if __name__ == "__main__":
    main()
