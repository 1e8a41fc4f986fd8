import json
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import meda as front_door
from meda_core.errors import UserError
from tests.training.labelled import FILLER, train, write_data


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model_of):
    place = tmp_path_factory.mktemp("predict")
    train(write_data(place / "data"), place / "out", model_of(), epochs=6)
    return place / "out"


@pytest.fixture(scope="module")
def classifier(folder):
    return front_door.load(folder, device="cpu", precision="fp32")


def test_probabilities_are_those_of_the_stock_model(folder, classifier):
    texts = ["og en feber", "tablet", "med du på en tablet og feber"]
    inputs = AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    expected = AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits.softmax(
        1
    )
    found = [list(each.probabilities.values()) for each in classifier.predict(iter(texts))]
    torch.testing.assert_close(torch.tensor(found), expected)


@given(st.lists(st.lists(st.sampled_from([*FILLER, "feber"]), min_size=1, max_size=90), max_size=5))
def test_a_prediction_does_not_depend_on_the_other_texts(classifier, sentences):
    texts = [" ".join(words) for words in sentences]
    alone = [classifier.predict([text])[0].probabilities["symptom"] for text in texts]
    together = [each.probabilities["symptom"] for each in classifier.predict(texts)]
    assert together == pytest.approx(alone, abs=1e-5)


def test_text_is_prepared_as_in_training_and_a_blank_gets_no_label(classifier):
    plain, odd, blank = classifier.predict(["på en feber", "pa\u030a  en\nfe\xadber", " \n"])
    assert (odd, blank.label, math.isnan(blank.probability)) == (plain, "", True)


@pytest.mark.parametrize("texts", ["en tekst", ["en tekst", math.nan]])
def test_what_is_not_a_list_of_texts_is_refused(classifier, texts):
    with pytest.raises(TypeError):
        classifier.predict(texts)


def test_a_folder_without_a_classifier_is_refused(model_of, tmp_path):
    with pytest.raises(UserError, match="not a classifier"):
        front_door.load(model_of())
    with pytest.raises(UserError, match="no finished model"):
        front_door.load(tmp_path)


def test_the_command_keeps_the_other_columns_and_agrees_with_python(meda, folder, tmp_path):
    rows = "Id;Tekst\n007;og på en feber\n008;\n009;du med en tablet\n"
    (tmp_path / "noter.csv").write_bytes(rows.encode("cp1252"))
    meda("classify", "predict", folder, "noter.csv", "--out", "svar.jsonl")
    found = [json.loads(line) for line in (tmp_path / "svar.jsonl").read_text().splitlines()]
    assert [(row["Id"], row["label"] or "") for row in found] == [
        ("007", "symptom"),
        ("008", ""),
        ("009", "dosering"),
    ]
    [expected] = front_door.load(folder).predict(["og på en feber"])
    assert found[0]["probability"] == pytest.approx(expected.probability, abs=0.01)
