import json
import random

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tests.builders import FAMILIES, tiny_shards
from tests.training.outputs import metrics
from training.classify.data import read_labelled
from training.classify.data_settings import DataSettings
from training.classify.job import train_classifier
from training.classify.task import ClassifyTask, macro_f1
from training.settings import ClassifySettings, Device, Precision


def write_data(folder, filler_words=3):
    """The last word of a text gives its label."""
    folder.mkdir()
    draw = random.Random(0)
    for split, count in (("train", 120), ("validation", 20), ("test", 20)):
        lines = ["text,label"]
        for number in range(count):
            word, label = [("feber", "symptom"), ("tablet", "dosering")][number % 2]
            filler = draw.choices(["og", "en", "på", "med", "du"], k=filler_words)
            lines.append(f"{' '.join(filler)} {word},{label}")
        (folder / f"{split}.csv").write_text("\n".join(lines))
    return folder


def train(data, out, model, **settings):
    defaults = {"learning_rate": 3e-3, "freeze_word_embeddings": False, "batch_size": 8}
    chosen = ClassifySettings(
        model=str(model), device=Device.CPU, precision=Precision.FP32, **defaults | settings
    )
    return train_classifier(data, out, chosen)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_classifier_learns_and_the_saved_model_gives_the_reported_score(
    tmp_path, model_of, family
):
    data, out = write_data(tmp_path / "data"), tmp_path / "out"
    train(data, out, model_of(family), epochs=6)
    reported = json.loads((out / "results.json").read_text())["test"]
    test = read_labelled(data, DataSettings()).test
    network = AutoModelForSequenceClassification.from_pretrained(out)
    inputs = AutoTokenizer.from_pretrained(out)(test.texts, padding=True, return_tensors="pt")
    output = network(
        inputs["input_ids"], inputs["attention_mask"], labels=torch.tensor(test.labels)
    )
    assert network.config.id2label == {0: "dosering", 1: "symptom"}
    assert reported == pytest.approx(
        {"accuracy": 1, "macro_f1": 1, "examples": 20, "loss": output.loss.item()}, abs=1e-5
    )


def test_the_end_of_a_long_text_counts(tmp_path, model_of):
    data = write_data(tmp_path / "data", filler_words=60)
    assert (
        train(data, tmp_path / "out", model_of("modernbert"), epochs=10)["test"]["accuracy"] >= 0.9
    )


def test_the_best_epoch_on_validation_is_kept(tmp_path, model_of, monkeypatch):
    data, accuracies = write_data(tmp_path / "data"), iter([0.9, 0.6, 0.8, 0.7])
    (data / "test.csv").write_bytes((data / "validation.csv").read_bytes())
    validate = ClassifyTask.validate
    monkeypatch.setattr(
        ClassifyTask,
        "validate",
        lambda task: validate(task) | {"validation_accuracy": next(accuracies)},
    )
    results = train(data, tmp_path / "out", model_of(), epochs=3)
    assert results["best_step"] == 30
    assert results["test"]["loss"] == metrics(tmp_path / "out")[30]["validation_loss"]


def test_the_spacing_and_restriction_of_the_corpus_pass_to_the_classifier(
    tmp_path, model_of, run_pretraining
):
    model = model_of("roberta")
    shards = tiny_shards(tmp_path / "shards", model, spacing=True)
    run_pretraining("adapted", model=model, shards=shards, max_steps=1)
    scores = []
    for name, ending in (("tight", "/kg,"), ("spaced", " / kg,")):
        data = write_data(tmp_path / name)
        for file in data.iterdir():
            header, rows = file.read_text().split("\n", 1)
            file.write_text(f"{header}\n{rows.replace(',', ending)}")
        scores.append(train(data, tmp_path / f"{name}-out", tmp_path / "adapted", epochs=1)["test"])
    assert scores[0] == scores[1]
    assert "**Restricted.**" in (tmp_path / "tight-out/README.md").read_text()


def test_macro_f1_is_the_mean_over_classes():
    true, predicted = np.array([0, 0, 0, 1, 3]), np.array([0, 0, 1, 1, 0])
    assert macro_f1(true, predicted) == pytest.approx((2 / 3 + 2 / 3 + 0) / 3)
