import csv
import json
from dataclasses import replace

import pytest
from safetensors.numpy import load_file
from transformers import pipeline

import meda
from meda_core.errors import UserError
from tests.builders import FAMILIES
from tests.training.ner.cases import cases, train, write_cases
from training.ner.job import default_plan
from training.ner.mentions import Document, Mention
from training.ner.score_files import score_files
from training.ner.settings import NER_PRESETS, NerSettings
from training.ner.tagger import Tagger
from training.ner.task import Annotated
from training.runtime import solo_runtime
from training.settings import Device, Precision


@pytest.fixture(scope="module")
def tagger(tmp_path_factory, model_of):
    folder = tmp_path_factory.mktemp("ner")
    train(write_cases(folder / "data"), folder / "tagger", model_of())
    return folder / "tagger"


def places(mentions):
    return [(each.off0, each.off1, each.label, each.span) for each in mentions]


@pytest.mark.parametrize("family", FAMILIES[2:])
def test_a_tagger_learns_documents_that_are_longer_than_the_model(tmp_path, model_of, family):
    results = train(write_cases(tmp_path / "data"), tmp_path / "out", model_of(family))
    assert results["test"]["f1"] > 0.9
    assert results["documents"] == {"train": 60, "validation": 8, "test": 8}


def test_the_saved_tagger_finds_the_mentions_to_the_end_of_a_long_text(tagger):
    (long,) = cases(1, 9, sentences=300)
    found, nothing = meda.load(tagger, precision="fp32").predict([long.text, ""])
    assert (places(found), nothing) == (places(long.mentions), [])


def test_the_stock_pipeline_opens_the_tagger(tagger):
    tag = pipeline("token-classification", str(tagger), aggregation_strategy="average")
    assert [each["entity_group"] for each in tag("Patienten har astma.")] == ["SYGDOM"]


def test_the_commands_predict_and_score_what_training_reported(tagger, meda, tmp_path):
    test = tagger.parent / "data/test.jsonl"
    meda("ner", "predict", tagger, test, "--out", "found.tsv", "--with", tagger)
    with (tmp_path / "found.tsv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    assert list(rows[0]) == ["filename", "mark", "label", "off0", "off1", "span"]
    scores = json.loads(meda("ner", "score", test, "found.tsv", "--json").stdout)
    assert scores["f1"] == json.loads((tagger / "results.json").read_text())["test"]["f1"] == 1


def test_a_threshold_leaves_out_the_less_certain_mentions(tagger):
    texts = [each.text for each in cases(3, 5)]
    every = [m for each in meda.load(tagger).predict(texts) for m in each]
    middle = sorted(each.confidence for each in every)[len(every) // 2]
    kept = [m for each in meda.load(tagger, threshold=middle).predict(texts) for m in each]
    assert every != kept == [each for each in every if each.confidence >= middle]


def test_a_folder_that_is_no_tagger_is_named(tagger, model_of):
    with pytest.raises(UserError, match="holds no tagger"):
        meda.load(tagger, model_of())
    with pytest.raises(UserError, match="device must be one of"):
        meda.load(tagger, device="cuda:0")
    with pytest.raises(TypeError, match="list of texts"):
        meda.load(tagger).predict("astma")


def test_the_papers_preset_cuts_texts_and_says_what_that_loses(tmp_path, model_of):
    preset = NER_PRESETS["distemist-mbert"] | {"learning_rate": 1e-2, "epochs": 12}
    data = write_cases(tmp_path / "data", train=cases(80, 1), test=cases(8, 3, 12))
    results = train(data, tmp_path / "out", model_of(), **preset)
    assert results["documents"] == {"train": 60, "validation": 20, "test": 8}
    hidden = next(note for note in results["notes"] if "test mentions" in note)
    lost, total = (int(word) for word in hidden.split() if word.isdigit())
    assert results["test"]["recall"] == pytest.approx(1 - lost / total) and lost > total / 2
    assert hidden in (tmp_path / "out/README.md").read_text().replace("\\", "")


def test_the_papers_preset_takes_its_497_steps():
    plan = default_plan(NerSettings(**NER_PRESETS["distemist-mbert"]), 562)
    assert (plan.batch_size, plan.steps, plan.warmup_steps) == (8, 7 * 71, 0)


def test_a_taggers_folder_holds_no_test_text_and_can_still_be_scored(tagger, tmp_path):
    predictions, test = tagger / "predictions.jsonl", tagger.parent / "data/test.jsonl"
    lines = list(map(json.loads, predictions.read_text().splitlines()))
    assert {key for line in lines for key in line} == {"id", "mentions"}
    assert set(lines[0]["mentions"][0]) == {"off0", "off1", "label", "confidence"}
    scores = score_files(test, predictions, page=tmp_path / "page.html")
    assert scores.items() <= json.loads((tagger / "results.json").read_text())["test"].items()
    with pytest.raises(UserError, match="needs a 'text'"):
        train(predictions, tmp_path / "out", tagger)


@pytest.mark.parametrize(("types", "kept"), [(["MIDDEL", "SYGDOM"], True), (["A", "B"], False)])
def test_a_base_that_is_a_tagger_keeps_its_head_only_for_the_same_types(tagger, types, kept):
    old, new = Tagger.load(tagger), Tagger.new(NerSettings(model=str(tagger)), types)
    assert new.types == types
    assert new.model.network.classifier.weight.equal(old.model.network.classifier.weight) == kept


@pytest.mark.parametrize("part", ["train", "validation", "test"])
def test_a_part_of_blank_texts_is_named(tmp_path, model_of, part):
    blank = [Document("blank", " \n", (Mention(0, 1, "X", " "),))]
    splits = {"train": cases(2, 1), "validation": cases(2, 2), part: blank}
    with pytest.raises(UserError, match=f"{part} texts are all blank"):
        train(write_cases(tmp_path / "data", **splits), tmp_path / "out", model_of())


def test_the_threshold_follows_the_decoding_that_overrides_the_presets():
    preset = NER_PRESETS["distemist-mbert"]
    assert NerSettings(**preset).reading.threshold == 0
    assert NerSettings(**preset | {"decoding": "spans"}).reading.threshold == 0.4


def test_each_layer_learns_at_its_share_of_the_rate(tmp_path, model_of):
    """Adam's first step moves a weight by the rate."""
    data, rates = write_cases(tmp_path / "data"), {"learning_rate": 1e-2, "layer_decay": 0.5}
    train(data, tmp_path / "out", model_of(), max_steps=1, weight_decay=0, **rates)
    before, after = (load_file(f / "model.safetensors") for f in (model_of(), tmp_path / "out"))
    names = [f"bert.encoder.layer.{n}.output.dense.weight" for n in (1, 0)]
    names.append("bert.embeddings.position_embeddings.weight")
    moves = [abs(after[name] - before[name]).max() for name in names]
    assert moves == pytest.approx([1e-2, 5e-3, 2.5e-3], rel=0.01)


def test_masks_change_the_training_loss_and_not_the_validation(tmp_path, model_of):
    data, firsts = write_cases(tmp_path / "data"), []
    for rate in (0, 0.5):
        train(data, tmp_path / str(rate), model_of(), max_steps=1, mask_rate=rate)
        lines = (tmp_path / str(rate) / "metrics.jsonl").read_text().splitlines()
        firsts.append((json.loads(lines[0])["validation_loss"], json.loads(lines[1])["loss"]))
    assert firsts[0][0] == firsts[1][0]
    assert firsts[0][1] != firsts[1][1]


def test_false_alarms_count_for_a_type_that_the_test_set_lacks(tagger):
    partly = [
        replace(each, mentions=tuple(m for m in each.mentions if m.label == "SYGDOM"))
        for each in cases(5, 9)
    ]
    part = Annotated(Tagger.load(tagger), partly, solo_runtime(Device.CPU, Precision.FP32))
    found, _ = part.predict()
    scores = part.score(found)
    assert scores["predicted"] == sum(map(len, found.values()))
    assert scores["by_type"]["MIDDEL"]["predicted"] > scores["by_type"]["MIDDEL"]["gold"] == 0
