"""Model-written sentences with diseases and drugs in known places."""

import json
import random

from training.ner.job import train_tagger
from training.ner.mentions import Document, Mention
from training.ner.settings import NerSettings
from training.settings import Device, Precision

NAMES = {
    "SYGDOM": ["astma", "høj feber", "kronisk hoste med slim", "diabetes (type 2)"],
    "MIDDEL": ["insulin", "penicillin"],
}
FRAMES = ["Patienten har {}.", "Der er tale om {} i dag.", "Vi så {}, og hun gik hjem.", "Ro."]


def cases(count, seed, sentences=4):
    draw, documents = random.Random(seed), []
    for number in range(count):
        text, mentions = f"Nr {seed} {number}. ", []
        for _ in range(sentences):
            before, slot, after = draw.choice(FRAMES).partition("{}")
            text += before
            if slot:
                span = draw.choice(NAMES[label := draw.choice(list(NAMES))])
                mentions.append(Mention(len(text), len(text + span), label, span))
                text += span
            text += after + draw.choice([" ", "\n"])
        documents.append(Document(f"case-{seed}-{number:03}", text, tuple(mentions)))
    return documents


def write_cases(folder, **splits):
    folder.mkdir(exist_ok=True)
    splits = splits or {"train": cases(60, 1), "validation": cases(8, 2), "test": cases(8, 3, 12)}
    for name, documents in splits.items():
        records = (
            {
                "id": each.name,
                "text": each.text,
                "spans": [
                    {"start": m.off0, "end": m.off1, "label": m.label} for m in each.mentions
                ],
            }
            for each in documents
        )
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    return folder


def train(data, out, model, /, **settings):
    quick = {"learning_rate": 1e-2, "epochs": 5, "freeze_word_embeddings": False}
    exact = {"device": Device.CPU, "precision": Precision.FP32}
    return train_tagger(data, out, NerSettings(**quick | exact | settings | {"model": str(model)}))
