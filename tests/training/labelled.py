"""Labelled data that a tiny model can learn, and vectors for its words."""

import random

import numpy as np

from training.classify.job import train_classifier
from training.settings import ClassifySettings, Device, Precision

FILLER = ["og", "en", "på", "med", "du"]


def write_data(folder, filler_words=3):
    """The last word of a text gives its label."""
    folder.mkdir()
    draw = random.Random(0)
    for split, count in (("train", 120), ("validation", 20), ("test", 20)):
        lines = ["text,label"]
        for number in range(count):
            word, label = [("feber", "symptom"), ("tablet", "dosering")][number % 2]
            filler = draw.choices(FILLER, k=filler_words)
            lines.append(f"{' '.join(filler)} {word},{label}")
        (folder / f"{split}.csv").write_text("\n".join(lines))
    return folder


def train(data, out, model, **settings):
    defaults = {"learning_rate": 3e-3, "freeze_word_embeddings": False, "batch_size": 8}
    defaults |= {"device": Device.CPU, "precision": Precision.FP32}
    return train_classifier(data, out, ClassifySettings(model=str(model), **defaults | settings))


def write_vectors(path, scale=1.0):
    words = [*FILLER, "feber", "tablet"]
    rows = np.random.default_rng(0).normal(size=(len(words), 8)) * scale
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, rows, strict=True))
    path.write_text(f"{len(words)} 8\n{''.join(lines)}", encoding="utf-8")
    return path
