import json
import re
import shutil
import statistics

import pytest

from meda_core.errors import UserError
from tests.training.labelled import write_data, write_vectors
from training.classify import job as classify_job
from training.compare import entries, tfidf
from training.compare.classifying import Classifying
from training.compare.entries import contenders
from training.compare.job import compare
from training.compare.settings import COMPARE_PRESETS, CompareSettings
from training.settings import Device, Precision

BASELINE = Classifying.BASELINE


def quick(*models, **settings):
    defaults = {"learning_rates": (3e-3, 1e-6), "seeds": 2, "max_steps": 4, "batch_size": 8}
    hardware = {"device": Device.CPU, "precision": Precision.FP32}
    return CompareSettings(models=tuple(map(str, models)), **defaults | hardware | settings)


def runs_in(out):
    return {f.parent: json.loads(f.read_text()) for f in out.glob("runs/*/*/*/results.json")}


@pytest.fixture
def data(tmp_path):
    return write_data(tmp_path / "data")


def test_the_runs_best_on_validation_are_reported_and_only_the_best_is_kept(
    data, tmp_path, model_of
):
    out = tmp_path / "out"
    settings = quick(f"BERT={model_of()}", max_steps=30, freeze_word_embeddings=False)
    [figures] = compare([data], out, settings)["data_sets"]
    runs = runs_in(out)
    order = sorted(
        runs, key=lambda f: (-runs[f]["validation"]["accuracy"], runs[f]["validation"]["loss"])
    )
    tests = [runs[folder]["test"]["accuracy"] for folder in order[:2]]
    assert (len(runs), list(figures["models"])) == (4, [BASELINE, "BERT"])
    assert figures["models"]["BERT"]["test"]["accuracy"] == pytest.approx(
        {"mean": statistics.mean(tests), "sd": statistics.stdev(tests)}
    )
    assert [file.parent for file in out.rglob("*.safetensors")] == order[:1]
    assert figures["models"][BASELINE]["test"]["accuracy"]["mean"] == 1
    [pair] = figures["differences"]
    assert pair["accuracy"]["difference"] == pytest.approx(statistics.mean(tests) - 1)


def test_it_resumes_run_by_run_and_refuses_other_settings(data, tmp_path, model_of, monkeypatch):
    fit, started = classify_job.fit, []

    def failing_once(data, out, settings):
        started.append(out.name)
        return 1 / 0 if len(started) == 3 else fit(data, out, settings)

    monkeypatch.setattr(classify_job, "fit", failing_once)
    with pytest.raises(ZeroDivisionError):
        compare([data], tmp_path / "out", quick(model_of()))
    results = compare([data], tmp_path / "out", quick(model_of()))
    assert compare([data], tmp_path / "out", quick(model_of())) == results
    assert (len(started), len(set(started))) == (5, 4)
    with pytest.raises(UserError, match="differs in: max_steps"):
        compare([data], tmp_path / "out", quick(model_of(), max_steps=1, seeds=1))
    compare([data], tmp_path / "out", quick(model_of(), max_steps=1, seeds=1), overwrite=True)
    assert len(started) == 7


def test_an_adapted_model_and_its_checkpoints_bring_their_base(run_pretraining, model_of, tmp_path):
    base = shutil.copytree(model_of(), tmp_path / "base")
    run_pretraining("adapted", model=base, epochs=2, keep_epochs=(1,), batch_size=64)
    models = [str(tmp_path / name) for name in ("adapted/epoch-1", "adapted")]
    assert [row.name for row in contenders(models)] == ["base", "adapted/epoch-1", "adapted"]
    moved = base.rename(tmp_path / "moved")
    with pytest.raises(UserError, match="add it with --model"):
        contenders(models)
    assert [row.name for row in contenders([models[1], f"BERT={moved}"])] == ["BERT", "adapted"]


def test_fresh_weights_have_no_base_and_an_unfinished_run_says_so(
    run_pretraining, model_of, shards_of, tmp_path
):
    bare = tmp_path / "bare"
    bare.mkdir()
    shutil.copy(model_of() / "config.json", bare)
    starts = {"a": (model_of(), True), "b": (bare, False), "c": (bare / "config.json", False)}
    for out, (model, fresh) in starts.items():
        shards = shards_of(model_of())
        run_pretraining(out, model=model, shards=shards, fresh_weights=fresh, max_steps=1)
        assert [row.name for row in contenders([str(tmp_path / out)])] == [out]
    (tmp_path / "a/model.safetensors").unlink()
    with pytest.raises(UserError, match="Let it finish"):
        contenders([str(tmp_path / "a")])


def test_a_hub_base_in_another_letter_case_is_one_row(
    run_pretraining, model_of, tmp_path, monkeypatch
):
    run_pretraining("adapted", max_steps=1)
    marker = tmp_path / "adapted/run.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"model": "Org/Dansk-BERT"}))
    monkeypatch.setattr(entries, "TextEncoder", str)
    monkeypatch.setattr(entries.AutoConfig, "from_pretrained", str)
    rows = contenders([str(marker.parent), "BERT=org/dansk-bert"])
    assert [row.name for row in rows] == ["BERT", "adapted"]


def test_a_sample_of_the_training_rows_keeps_the_proportions(data):
    sampled = Classifying(data, quick("any", train_rows=10))
    assert sorted(sampled.data.train.labels) == [0] * 5 + [1] * 5


def test_only_the_sampled_rows_count_as_seen_in_training(data):
    whole, sampled = (Classifying(data, quick("any", train_rows=n)) for n in (None, 30))
    seen = [text in sampled.data.train.texts for text in sampled.data.test.texts]
    assert sampled.data.test_seen == seen != whole.data.test_seen
    assert f"{sum(seen)} of 20 test texts occur" in " ".join(sampled.data.notes)


def test_the_preset_is_the_papers_fifteen_runs_for_each_kind(tmp_path):
    settings = CompareSettings(models=("any",), **COMPARE_PRESETS["meda-bert"])
    for model in ("bert", "cc.da.300.bin"):
        grid = [(run.learning_rate, run.seed, run.epochs) for run in settings.grid(model)]
        assert grid == [(rate, seed, 10) for rate in (5e-5, 3e-5, 1e-5) for seed in range(42, 47)]


def test_mistakes_are_found_before_any_run(data, tmp_path, model_of):
    with pytest.raises(UserError, match="Cannot load"):
        compare([data], tmp_path / "out", quick(model_of(), data))
    assert not (tmp_path / "out").exists()
    with pytest.raises(UserError, match="not from a comparison"):
        compare([data], data, quick(model_of()))


def test_workers_share_mixed_models_and_data_sets_and_names_stay_text(
    meda, data, tmp_path, model_of
):
    rows = [
        f"hemmelig{n} {word},<b>{word}_%,{n // 4}"
        for n in range(80)
        for word in ("feber", "tablet")
    ]
    (tmp_path / "a&b.csv").write_text("\n".join(["text,label,patient", *rows]))
    for file in data.iterdir():
        header, *lines = file.read_text().splitlines()
        lines = [f"{line},{file.stem}{number // 2}" for number, line in enumerate(lines)]
        file.write_text("\n".join([f"{header},patient", *lines]))
    models = ["--model", f"<i>|50%={model_of()}", "--model", write_vectors(tmp_path / "ord.vec")]
    grid = "--learning-rate 1e-3 --lstm-learning-rate 1e-3 --seeds 1 --max-steps 2 --workers 2"
    result = meda(
        "compare", data, "a&b.csv", *models, *grid.split(), "--group", "patient", "--out", "out"
    )
    out = tmp_path / "out"
    assert len(runs_in(out)) == 4
    assert "| Model | data | a\\&b.csv |" in result.stdout
    assert "| LSTM + ord.vec |" in result.stdout
    assert "\\textless{}i\\textgreater{}\\textbar{}50\\% &" in (out / "table.tex").read_text()
    page = (out / "report.html").read_text()
    assert ("<i>" in page, "<b>" in page, "&lt;b&gt;feber_%" in page) == (False, False, True)
    report = (out / "report.md").read_text()
    assert "10 groups" in report
    # A class's rows for the three models stand together.
    assert re.search(r"(\| dosering \| [^\d].*\n){3}(\| symptom \| [^\d].*\n){3}", report)
    assert "hemmelig" not in result.stdout + result.stderr
    assert not any(b"hemmelig" in file.read_bytes() for file in out.rglob("*") if file.is_file())


def test_naming_the_groups_of_ready_made_splits_redoes_no_run(data, tmp_path, model_of):
    for file in data.iterdir():
        header, *lines = file.read_text().splitlines()
        lines = [f"{line},{file.stem}{number // 4}" for number, line in enumerate(lines)]
        file.write_text("\n".join([f"{header},patient", *lines]))
    out, grid = tmp_path / "out", {"seeds": 1, "learning_rates": (1e-3,)}
    compare([data], out, quick(model_of(), **grid))
    earlier = runs_in(out)
    [figures] = compare([data], out, quick(model_of(), group="patient", **grid))["data_sets"]
    assert (figures["test_groups"], runs_in(out)) == (5, earlier)


def test_a_rate_that_diverges_loses_and_nothing_is_done_twice(
    data, tmp_path, model_of, monkeypatch
):
    out, grid = tmp_path / "out", {"learning_rates": (1e30, 1e-3), "seeds": 1}
    results = compare([data], out, quick(f"BERT={model_of()}", **grid))
    runs = results["data_sets"][0]["models"]["BERT"]["runs"]
    assert [(run["learning_rate"], run["diverged"]) for run in runs] == [
        (1e-3, False),
        (1e30, True),
    ]
    assert "| 1e+30 | 42 | diverged | – |" in (out / "report.md").read_text()
    monkeypatch.setattr(classify_job, "fit", lambda *_: 1 / 0)
    monkeypatch.setattr(tfidf, "tfidf_outcome", lambda *_: 1 / 0)
    assert compare([data], out, quick(f"BERT={model_of()}", **grid)) == results
    with pytest.raises(ZeroDivisionError):
        compare([data], out, quick(model_of(), precision=Precision.BF16, **grid))


def test_a_stored_run_without_its_epochs_in_its_name_joins_a_search_of_epochs(
    data, tmp_path, model_of
):
    out, grid = tmp_path / "out", {"learning_rates": (1e-3,), "seeds": 1, "max_steps": None}
    compare([data], out, quick(model_of(), epochs=(1,), **grid))
    [folder] = runs_in(out)
    folder.rename(folder.with_name("rate-0.001-seed-42"))
    compare([data], out, quick(model_of(), epochs=(1, 2), **grid))
    assert {folder.name: run["settings"]["epochs"] for folder, run in runs_in(out).items()} == {
        "rate-0.001-seed-42": 1,
        "rate-0.001-epochs-2-seed-42": 2,
    }
    assert "| Rate | Epochs | Seed |" in (out / "report.md").read_text()
