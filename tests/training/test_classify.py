import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tests.builders import FAMILIES, tiny_shards
from tests.training.labelled import FILLER, train, write_data
from tests.training.outputs import metrics
from training.classify.data import read_labelled
from training.classify.data_settings import DataSettings
from training.classify.task import ClassifyTask
from training.classify.transformer import TransformerClassifier
from training.packing import pack
from training.runtime import solo_runtime
from training.settings import ClassifySettings, Device, Precision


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
    assert reported["confusion"] == [[10, 0], [0, 10]]
    assert {
        key: reported[key] for key in ("accuracy", "macro_f1", "examples", "loss")
    } == pytest.approx(
        {"accuracy": 1, "macro_f1": 1, "examples": 20, "loss": output.loss.item()}, abs=1e-5
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_a_batch_has_the_loss_and_gradient_of_the_stock_model_with_padding(model_of, family):
    settings = ClassifySettings(model=str(model_of(family, 0.0)), freeze_word_embeddings=False)
    classifier = TransformerClassifier.new(settings, ["a", "b", "c"])
    ours, stock = (
        classifier.model.network,
        AutoModelForSequenceClassification.from_pretrained(settings.model, num_labels=3),
    )
    stock.load_state_dict(ours.state_dict())
    runtime = solo_runtime(Device.CPU, Precision.FP32)
    runtime.adopt(ours)
    texts = [
        " ".join((FILLER * 4)[start : start + size])
        for start, size in enumerate([1, 14, 3, 2, 6, 1])
    ]
    labels = torch.arange(6) % 3
    loss = torch.nn.functional.cross_entropy(
        classifier.encode(texts, runtime).logits(np.arange(6)), labels
    )
    inputs = classifier.model.encoder.tokenizer(texts, padding=True, return_tensors="pt")
    expected = stock(inputs["input_ids"], inputs["attention_mask"], labels=labels).loss
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(
        torch.autograd.grad(loss, [*ours.parameters()]),
        torch.autograd.grad(expected, [*stock.parameters()]),
    )


@given(st.lists(st.integers(1, 12), min_size=1, max_size=20))
def test_packing_keeps_each_input_whole_in_one_row(lengths):
    places, owners = pack(np.array(lengths), max(lengths))
    for number, own in enumerate(np.split(places, np.cumsum(lengths)[:-1])):
        assert np.flatnonzero(owners == number).tolist() == list(range(own[0], own[-1] + 1))
        assert (len(own), len(set(own // owners.shape[1]))) == (lengths[number], 1)
    assert sum(lengths) > owners[:-1].size / 2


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


def test_of_equally_accurate_epochs_the_one_with_the_lowest_loss_is_kept(
    tmp_path, model_of, monkeypatch
):
    losses = iter([0.1, 0.6, 0.2, 0.3])
    scores = {"validation_accuracy": 0.9, "validation_macro_f1": 0.9}
    monkeypatch.setattr(
        ClassifyTask, "validate", lambda _: scores | {"validation_loss": next(losses)}
    )
    assert (
        train(write_data(tmp_path / "data"), tmp_path / "out", model_of(), epochs=3)["best_step"]
        == 30
    )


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


def test_a_text_that_outgrows_a_pass_has_the_same_gradient(tmp_path, model_of):
    text, gradients = " ".join(FILLER * 60), []
    for tokens_per_pass in (10_000, 80):
        runtime = solo_runtime(Device.CPU, Precision.FP32)
        runtime.tokens_per_pass = tokens_per_pass
        settings = ClassifySettings(model=str(model_of()))
        classifier = TransformerClassifier.new(settings, ["a", "b"])
        classifier.encode([text], runtime).logits(np.array([0]))[0, 0].backward()
        weights = classifier.model.network.parameters()
        gradients.append(torch.cat([each.grad.ravel() for each in weights if each.requires_grad]))
    torch.testing.assert_close(*gradients)


def test_test_texts_that_training_has_met_are_also_left_out_of_a_score(tmp_path, model_of):
    data, out = write_data(tmp_path / "data"), tmp_path / "out"
    met = (data / "train.csv").read_text().splitlines()[1]
    (data / "test.csv").write_text(
        f"text,label\n{met.upper()}\nhemmelig feber,symptom\nny tablet,dosering"
    )
    results = train(data, out, model_of(), max_steps=1)
    assert (results["test"]["examples"], results["test_unseen"]["examples"]) == (3, 2)
    assert "new texts only" in (out / "README.md").read_text()
    rows = [
        json.loads(line)["row"] for line in (out / "predictions.jsonl").read_text().splitlines()
    ]
    assert rows == [f"test.csv, row {number}" for number in (2, 3, 4)]
    assert not any(b"hemmelig" in file.read_bytes() for file in out.rglob("*") if file.is_file())


def test_a_run_from_before_a_setting_existed_is_still_the_same_run(tmp_path, model_of):
    data, out = write_data(tmp_path / "data"), tmp_path / "out"
    first = train(data, out, model_of(), max_steps=1)
    identity = json.loads((out / "run.json").read_text())
    del identity["group"]
    (out / "run.json").write_text(json.dumps(identity))
    assert train(data, out, model_of(), max_steps=1)["seconds"] == first["seconds"]
    assert "group" not in json.loads((out / "run.json").read_text())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("classes", "kept"), [("abc", True), ("cba", False)])
def test_a_base_that_is_a_classifier_keeps_its_head_only_for_the_same_classes(
    tmp_path, model_of, family, classes, kept
):
    old = TransformerClassifier.new(ClassifySettings(model=str(model_of(family))), "abc").model
    old.save(tmp_path)
    new = TransformerClassifier.new(ClassifySettings(model=str(tmp_path)), classes).model
    pairs = zip(old.network.parameters(), new.network.parameters(), strict=True)
    changed = [len(before) for before, after in pairs if not before.equal(after)]
    assert changed == ([] if kept else [3, 3])
