import json
import shutil

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from transformers import AutoModelForMaskedLM, AutoTokenizer

from meda_core.errors import UserError
from meda_core.manifest import Manifest
from meda_core.tokenizer import TextEncoder
from tests.builders import FAMILIES, tiny_shards
from tests.training.outputs import losses, metrics, weights
from training.history import MetricsLog
from training.optimiser import Optimiser
from training.pretrain.job import summary
from training.pretrain.task import PretrainTask
from training.settings import Precision


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_learns_and_loads_as_an_ordinary_model(
    run_pretraining, model_of, tmp_path, family
):
    scores = run_pretraining(model=model_of(family), epochs=3)["validation"]
    assert scores["loss"] < scores["loss_before"] - 0.04
    network, report = AutoModelForMaskedLM.from_pretrained(
        tmp_path / "out", output_loading_info=True
    )
    assert not any(report.values())
    inputs = AutoTokenizer.from_pretrained(tmp_path / "out")("Tag en tablet.", return_tensors="pt")
    assert network(inputs["input_ids"]).logits.isfinite().all()


@pytest.mark.parametrize("precision", [Precision.BF16, Precision.FP16])
def test_mixed_precision_follows_fp32(run_pretraining, tmp_path, precision):
    run_pretraining("exact", max_steps=6)
    run_pretraining("mixed", max_steps=6, precision=precision)
    assert losses(tmp_path / "mixed") == pytest.approx(losses(tmp_path / "exact"), abs=0.03)
    assert losses(tmp_path / "mixed") != losses(tmp_path / "exact")


@pytest.mark.parametrize("name", ["config.json", ""])
def test_a_bare_config_gets_fresh_weights_and_the_shards_tokenizer(
    run_pretraining, model_of, shards_of, tmp_path, name
):
    (tmp_path / "bare").mkdir()
    shutil.copy(model_of() / "config.json", tmp_path / "bare")
    shards = shards_of(model_of())
    bare = {"model": tmp_path / "bare" / name, "shards": shards, "max_steps": 2}
    results, marker = run_pretraining("from config", **bare), tmp_path / "from config/run.json"
    identity = json.loads(marker.read_text())
    assert results["settings"]["fresh_weights"] and identity["fresh_weights"]
    marker.write_text(json.dumps(identity | {"fresh_weights": False}))  # As 0.2.0 wrote it.
    assert run_pretraining("from config", **bare)["seconds"] == results["seconds"]
    run_pretraining("fresh", fresh_weights=True, max_steps=2)
    run_pretraining("loaded", max_steps=2)
    assert losses(tmp_path / "from config") == losses(tmp_path / "fresh")
    assert losses(tmp_path / "fresh") != losses(tmp_path / "loaded")


def test_a_run_leaves_its_records_and_the_kept_epochs(
    run_pretraining, model_of, shards_of, tmp_path
):
    shards, out = shards_of(model_of()), tmp_path / "out"
    results = run_pretraining(epochs=3, keep_epochs=(2,), also_validate=(str(shards),), seed=7)
    assert sorted(path.name for path in out.glob("[!.]*")) == [
        *("README.md", "config.json", "epoch-2", "loss.png", "metrics.jsonl", "model.safetensors"),
        *("results.json", "run.json", "tensorboard", "tokenizer.json", "tokenizer_config.json"),
    ]
    records = metrics(out)
    assert [record["step"] for record in records] == list(range(results["settings"]["steps"] + 1))
    assert all(record["tokens_per_second"] > 0 for record in records[1:])
    assert records[-1]["validation_loss_shards"] == records[-1]["validation_loss"]
    board = EventAccumulator(str(out / "tensorboard")).Reload()
    assert [event.value for event in board.Scalars("loss")] == pytest.approx(losses(out))
    assert [line.split()[1] for line in summary(results).splitlines()[2:]] == ["0", "2", "3"]
    card = (out / "README.md").read_text()
    checksum = Manifest.read(shards).corpus_checksum
    for fact in (checksum, "| seed | 7 |", torch.__version__, "compute time", "**Restricted.**"):
        assert fact in card

    # Validation masks are fixed, so a kept model scores the same when another run starts from it.
    again = run_pretraining("again", model=out / "epoch-2", shards=shards, epochs=1)
    assert again["validation"]["loss_before"] == results["validations"][2]["validation_loss"]


@pytest.mark.parametrize("micro_batch_size", [1, 5])
def test_splitting_a_batch_changes_neither_loss_nor_gradients(
    run_pretraining, model_of, tmp_path, monkeypatch, micro_batch_size
):
    step, seen = Optimiser.step, []

    def record_gradients(self, rate_factor):
        seen.append([parameter.grad.clone() for parameter in self._parameters])
        step(self, rate_factor)

    monkeypatch.setattr(Optimiser, "step", record_gradients)
    common = {"model": model_of("bert", 0.0), "batch_size": 1000, "max_steps": 2}
    run_pretraining("whole", micro_batch_size=1000, **common)
    run_pretraining("split", micro_batch_size=micro_batch_size, **common)
    assert losses(tmp_path / "split") == pytest.approx(losses(tmp_path / "whole"), rel=1e-5)
    torch.testing.assert_close(seen[2:], seen[:2], atol=1e-6, rtol=1e-4)


def test_a_pass_that_does_not_fit_is_halved(run_pretraining, model_of, tmp_path, monkeypatch):
    common = {"model": model_of("bert", 0.0), "batch_size": 16, "max_steps": 3}
    run_pretraining("roomy", **common)
    summed_loss = PretrainTask.summed_loss

    def small_device(self, examples, epoch):
        if len(examples) > 3:
            raise torch.OutOfMemoryError
        return summed_loss(self, examples, epoch)

    monkeypatch.setattr(PretrainTask, "summed_loss", small_device)
    run_pretraining("tight", **common)
    assert losses(tmp_path / "tight") == pytest.approx(losses(tmp_path / "roomy"), rel=1e-5)


def test_a_loss_that_is_not_finite_stops_the_run_at_the_last_good_checkpoint(
    run_pretraining, tmp_path, monkeypatch
):
    summed_loss, factors = PretrainTask.summed_loss, iter([1, 1, 1, float("nan")])
    with monkeypatch.context() as patch, pytest.raises(UserError, match="not finite at step 4"):
        patch.setattr(PretrainTask, "summed_loss", lambda *a: summed_loss(*a) * next(factors))
        run_pretraining(max_steps=6, checkpoint_minutes=0)
    assert torch.load(tmp_path / "out/checkpoint.pt")["state"]["step"] == 3
    assert not (tmp_path / "out/config.json").exists()
    run_pretraining(max_steps=6)
    run_pretraining("unbroken", max_steps=6)
    torch.testing.assert_close(
        weights(tmp_path / "out"), weights(tmp_path / "unbroken"), atol=0, rtol=0
    )


def test_shards_from_another_tokenizer_are_refused_naming_both(
    run_pretraining, model_of, shards_of
):
    with pytest.raises(UserError, match=f"'{model_of()}', but '{model_of('roberta')}' has another"):
        run_pretraining(model=model_of("roberta"), shards=shards_of(model_of()))


def test_cut_or_overlong_shards_are_refused(run_pretraining, model_of, tmp_path):
    shards = tiny_shards(tmp_path / "shards", model_of("roberta"), row_length=40)
    with pytest.raises(UserError, match=r"rows of 40 tokens.*--row-length 39"):
        run_pretraining(model=model_of("roberta"), shards=shards)
    with (shards / "train-00000.npy").open("r+b") as file:
        file.truncate(500)
    with pytest.raises(UserError, match=r"train-00000\.npy is missing or damaged"):
        run_pretraining(model=model_of("roberta"), shards=shards)


def test_without_a_validation_split_the_last_rows_are_held_out(run_pretraining, model_of, tmp_path):
    shards = tiny_shards(tmp_path / "shards", model_of(), validation_share=0, spacing=True)
    results = run_pretraining(shards=shards, batch_size=10_000, epochs=1)
    held_out, trained = results["validation"]["rows"], results["settings"]["batch_size"]
    assert held_out + trained == Manifest.read(shards).counts["train"]["rows"]
    assert 0.04 < held_out / trained < 0.07
    config = json.loads((tmp_path / "out/config.json").read_text())
    assert config["meda"] == {"spacing": True, "restricted_sources": ["kilde"]}


def test_finished_work_and_users_files_are_not_overwritten_unasked(run_pretraining, tmp_path):
    first, model = run_pretraining(max_steps=2), tmp_path / "out/model.safetensors"
    written = model.stat().st_mtime_ns
    assert run_pretraining(max_steps=2)["seconds"] == first["seconds"]
    with pytest.raises(UserError, match="differs in: max_steps, seed"):
        run_pretraining(max_steps=3, seed=1)
    with pytest.raises(UserError, match="lies in the output folder"):
        run_pretraining(model=tmp_path / "out", overwrite=True)
    assert model.stat().st_mtime_ns == written
    (tmp_path / "out/epoch-notes.txt").write_text("mine")
    assert run_pretraining(max_steps=3, overwrite=True)["settings"]["steps"] == 3
    assert (tmp_path / "out/epoch-notes.txt").read_text() == "mine"
    with pytest.raises(UserError, match="not from a training run"):
        run_pretraining(".", max_steps=2, overwrite=True)


def test_a_changed_config_or_lost_weights_are_not_a_finished_run(
    run_pretraining, model_of, shards_of, tmp_path
):
    model = shutil.copytree(model_of(), tmp_path / "model")
    common = {
        "model": model,
        "shards": shards_of(model_of()),
        "fresh_weights": True,
        "max_steps": 1,
    }
    run_pretraining(**common)
    (tmp_path / "out/model.safetensors").unlink()
    with pytest.raises(UserError, match="has lost its weights"):
        run_pretraining(**common)
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 1}))
    with pytest.raises(UserError, match="differs in: model"):
        run_pretraining(**common)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("model.safetensors", ""),
        ("tokenizer.json", "{}"),
        ("config.json", '{"model_type": "bert"}'),
    ],
)
def test_a_damaged_model_gets_a_message(
    run_pretraining, model_of, shards_of, tmp_path, name, content
):
    model = shutil.copytree(model_of(), tmp_path / "model")
    (model / name).write_text(content)
    with pytest.raises(UserError, match="Cannot load the"):
        run_pretraining(model=model, shards=shards_of(model_of()))


def test_compiling_leaves_the_losses_as_they_are(run_pretraining, model_of, tmp_path):
    """An epoch has full, short and padded batches, of which only the first kind is compiled."""
    common = {"model": model_of("bert", 0.0), "epochs": 1}
    run_pretraining("eager", **common)
    graphs_before = torch._dynamo.utils.counters["stats"]["unique_graphs"]
    run_pretraining("compiled", compile=True, **common)
    # The trial of the compiler, the last layer, all other layers, and the head with the loss.
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] - graphs_before == 4
    assert losses(tmp_path / "compiled") == pytest.approx(losses(tmp_path / "eager"), rel=1e-5)


def test_without_a_compiler_the_run_goes_on(meda, model_of, shards_of, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", str(tmp_path / "absent"))
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "cache"))
    options = ("--model", model_of(), "--max-steps", 2, "--device", "cpu", "--compile")
    result = meda("pretrain", shards_of(model_of()), *options, "--out", "out")
    assert "torch.compile fails here" in result.stderr


@pytest.fixture
def interrupt(run_pretraining, monkeypatch):
    """Leaves a run of one step with its checkpoint, just before the final files."""

    def run(out="out", **settings):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr("training.pretrain.job.publish", lambda *_, **__: 1 / 0)
            run_pretraining(out, max_steps=1, checkpoint_minutes=0, **settings)

    return run


def test_a_cut_changed_or_swapped_checkpoint_is_refused(run_pretraining, interrupt, tmp_path):
    interrupt()
    interrupt("other", seed=1)
    file = tmp_path / "out/checkpoint.pt"
    whole = file.read_bytes()
    flipped = bytearray(whole)
    flipped[whole.index(torch.load(file)["weights"]["cls.predictions.bias"].numpy().tobytes())] ^= 1
    for content, message in [
        (whole[:-100], "is damaged"),
        (flipped, "is damaged"),
        ((tmp_path / "other/checkpoint.pt").read_bytes(), "is from another run"),
    ]:
        file.write_bytes(content)
        with pytest.raises(UserError, match=message):
            run_pretraining(max_steps=1)


def test_what_a_killed_run_leaves_is_cleared_away(run_pretraining, tmp_path):
    out = tmp_path / "out"
    run_pretraining(max_steps=1)
    (out / ".mine.partial").touch()
    kept = set(out.iterdir())
    for name in (".checkpoint.pt.partial", "checkpoint.pt", ".epoch-1.partial/new"):
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).touch()
    run_pretraining(max_steps=1)
    assert set(out.iterdir()) == kept


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
def test_a_tokenizer_that_cannot_be_saved_gets_a_message(model_of, tmp_path, name):
    (tmp_path / name).mkdir()
    with pytest.raises(UserError, match="Cannot save the tokenizer"):
        TextEncoder(str(model_of())).save(tmp_path)


def test_tensorboard_shows_repeated_steps_once_and_fails_in_the_caller(tmp_path):
    records = [{"step": step, "loss": 1 / (step + 1)} for step in range(4)]
    MetricsLog(tmp_path, []).add(records[:3])
    resumed = MetricsLog(tmp_path, records[:2])
    resumed.add(records[2:])
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in board.Scalars("loss")] == [0, 1, 2, 3]
    shutil.rmtree(tmp_path / "tensorboard")
    with pytest.raises(OSError, match="tensorboard"):
        resumed.add(records)


@pytest.mark.parametrize("key", ['.npy"', '"row_length'])
def test_a_damaged_manifest_is_refused(run_pretraining, model_of, shards_of, tmp_path, key):
    manifest = shutil.copytree(shards_of(model_of()), tmp_path / "shards") / "manifest.json"
    manifest.write_text(manifest.read_text().replace(key, key.upper()))
    with pytest.raises(UserError, match="Copy or export"):
        run_pretraining(shards=manifest.parent)
