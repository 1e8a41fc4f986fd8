"""What only a GPU can show. Without one, these are skipped."""

import json
import subprocess
import sys

import pytest
import torch

import meda
from tests.builders import FAMILIES
from tests.training.labelled import train, write_data, write_vectors
from tests.training.outputs import losses
from training.compare.job import compare
from training.compare.settings import CompareSettings
from training.loop import Loop
from training.optimiser import Optimiser
from training.pretrain.task import PretrainTask
from training.settings import Device, Precision

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.mark.parametrize("precision", [Precision.FP32, Precision.BF16, Precision.FP16])
def test_each_precision_follows_the_cpu(run_pretraining, model_of, tmp_path, precision):
    common = {"model": model_of("bert", 0.0), "max_steps": 20}
    run_pretraining("cpu", **common)
    run_pretraining("gpu", device=Device.CUDA, precision=precision, **common)
    tolerance = 1e-4 if precision is Precision.FP32 else 0.02
    assert losses(tmp_path / "gpu") == pytest.approx(losses(tmp_path / "cpu"), abs=tolerance)


@pytest.mark.parametrize("family", FAMILIES)
def test_compiled_bf16_follows_eager_fp32(run_pretraining, model_of, tmp_path, family):
    torch.compiler.reset()
    common = {"model": model_of(family, 0.0), "max_steps": 20, "device": Device.CUDA}
    run_pretraining("eager", **common)
    run_pretraining("compiled", compile=True, precision=Precision.BF16, **common)
    assert losses(tmp_path / "compiled") == pytest.approx(losses(tmp_path / "eager"), abs=0.005)


@pytest.mark.parametrize("precision", [Precision.BF16, Precision.FP16])
def test_a_step_never_waits_for_the_gpu(
    run_pretraining, model_of, tmp_path, monkeypatch, precision
):
    """Except for the one row of an epoch that has padding, where transformers reads the mask."""

    def has_padding(loop, epoch, examples, stop):
        return loop._task.token_counts[examples].min() < loop._task.token_counts.max()

    def forbid_waiting(method, unless=lambda *_: False):
        def guarded(*arguments):
            torch.cuda.set_sync_debug_mode("default" if unless(*arguments) else "error")
            try:
                return method(*arguments)
            finally:
                torch.cuda.set_sync_debug_mode("default")

        return guarded

    monkeypatch.setattr(Loop, "_accumulate", forbid_waiting(Loop._accumulate, has_padding))
    monkeypatch.setattr(Optimiser, "step", forbid_waiting(Optimiser.step))
    run_pretraining(max_steps=20, device=Device.CUDA, precision=precision)
    assert len(losses(tmp_path / "out")) == 20


def test_running_out_of_memory_halves_the_pass(run_pretraining, model_of, tmp_path, monkeypatch):
    common = {"model": model_of("bert", 0.0), "max_steps": 3, "device": Device.CUDA}
    run_pretraining("roomy", **common)
    summed_loss, sizes = PretrainTask.summed_loss, []

    def greedy(self, examples, epoch):
        sizes.append(len(examples))
        torch.empty(2**40 * (len(examples) > 2), device="cuda")
        return summed_loss(self, examples, epoch)

    monkeypatch.setattr(PretrainTask, "summed_loss", greedy)
    run_pretraining("tight", **common)
    assert sizes[:3] == [8, 4, 2]
    assert losses(tmp_path / "tight") == pytest.approx(losses(tmp_path / "roomy"), abs=1e-4)


def test_a_run_from_the_cpu_resumes_under_torchrun_on_every_gpu(
    run_pretraining, model_of, shards_of, tmp_path, monkeypatch
):
    model = model_of("bert", 0.0)
    run_pretraining("unbroken", model=model, max_steps=20)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            PretrainTask, "summed_loss", _failing_in_second_epoch(PretrainTask.summed_loss)
        )
        run_pretraining(model=model, max_steps=20, checkpoint_minutes=0)
    launcher = "-m torch.distributed.run --master-addr 127.0.0.1 --nproc-per-node gpu -m meda"
    options = f"--model {model} --out {tmp_path}/out --max-steps 20 --learning-rate 1e-3"
    command = [sys.executable, *launcher.split(), "pretrain", shards_of(model), *options.split()]
    log = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert log.returncode == 0, log.stderr
    assert torch.cuda.get_device_name() in log.stderr
    assert "steps 0 to" not in log.stderr
    assert losses(tmp_path / "out") == pytest.approx(losses(tmp_path / "unbroken"), abs=0.02)


@pytest.mark.parametrize("precision", [Precision.FP32, Precision.BF16, Precision.FP16])
@pytest.mark.parametrize("family", ["bert", "modernbert", "lstm"])
def test_a_classifier_learns_and_predicts_as_on_the_cpu(model_of, tmp_path, family, precision):
    model = write_vectors(tmp_path / "ord.vec") if family == "lstm" else model_of(family)
    data, out = write_data(tmp_path / "data"), tmp_path / "out"
    results = train(data, out, model, epochs=6, device=Device.CUDA, precision=precision)
    assert results["test"]["accuracy"] == 1
    texts = ["og en på feber", "du med en tablet", "og " * 300 + "feber"]
    on_gpu, on_cpu = (
        [each.probabilities["symptom"] for each in loaded.predict(texts)]
        for loaded in (
            meda.load(out, device="cuda", precision=precision),
            meda.load(out, device="cpu", precision="fp32"),
        )
    )
    assert on_gpu == pytest.approx(on_cpu, abs=0.03)


def test_the_workers_of_a_comparison_train_on_the_gpus(model_of, tmp_path):
    models = (str(model_of()), str(write_vectors(tmp_path / "ord.vec")))
    settings = CompareSettings(models=models, seeds=1, max_steps=2, workers=2)
    compare([write_data(tmp_path / "data")], tmp_path / "out", settings)
    runs = [json.loads(file.read_text()) for file in tmp_path.glob("out/runs/*/*/*/results.json")]
    assert [torch.cuda.get_device_name() in run["hardware"] for run in runs] == [True] * 4


def _failing_in_second_epoch(summed_loss):
    return lambda task, examples, epoch: 1 / 0 if epoch else summed_loss(task, examples, epoch)
