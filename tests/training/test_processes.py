"""Signals and `torchrun`, with real processes."""

import os
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch

from tests.training.outputs import losses, metrics, weights

STEPS = 60
ONE_PROCESS = [sys.executable, "-m", "meda"]


def torchrun(*options):
    return [sys.executable, "-m", "torch.distributed.run", *map(str, options), "-m", "meda"]


def on_loopback():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return "--master-addr", "127.0.0.1", "--master-port", probe.getsockname()[1]


@pytest.fixture
def start(shards_of, tmp_path):
    """Starts `meda pretrain` with a checkpoint after every step."""
    started = []

    def run(launcher, model, batch_size=8):
        options = f"--max-steps {STEPS} --batch-size {batch_size} --learning-rate 1e-3"
        options += " --device cpu --precision fp32 --checkpoint-minutes 0 --out out"
        command = [*launcher, "pretrain", shards_of(model), "--model", model, *options.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
        started.append(subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes))
        return started[-1]

    yield run
    for process in started:
        process.terminate()


def wait_for(process, *paths):
    deadline = time.monotonic() + 200
    for path in paths:
        while not path.exists():
            assert process.poll() is None, process.communicate()[1]
            assert time.monotonic() < deadline
            time.sleep(0.0005)


def finish(process, status=0):
    stdout, stderr = process.communicate(timeout=300)
    assert process.returncode == status, stderr
    return stdout, stderr


def test_a_run_killed_while_saving_and_then_terminated_ends_as_an_unbroken_one(
    start, run_pretraining, model_of, tmp_path
):
    out, model = tmp_path / "out", model_of()
    partial = out / ".checkpoint.pt.partial"
    killed = start(ONE_PROCESS, model)
    while True:
        wait_for(killed, out / "checkpoint.pt", partial)
        killed.send_signal(signal.SIGSTOP)
        os.waitpid(killed.pid, os.WUNTRACED)
        if partial.exists():
            break
        killed.send_signal(signal.SIGCONT)
    killed.kill()
    finish(killed, -signal.SIGKILL)
    killed_at = torch.load(out / "checkpoint.pt")["state"]["step"]

    terminated = start(ONE_PROCESS, model)
    while len((out / "metrics.jsonl").read_bytes().splitlines()) < killed_at + 25:
        assert terminated.poll() is None
        time.sleep(0.002)
    terminated.terminate()
    _, stderr = finish(terminated, 128 + signal.SIGTERM)
    saved_at = torch.load(out / "checkpoint.pt")["state"]["step"]
    assert f"steps {killed_at} to {STEPS}" in stderr
    assert f"Stopped and saved after step {saved_at}." in stderr

    finish(start(ONE_PROCESS, model))
    run_pretraining("unbroken", max_steps=STEPS, batch_size=8)
    torch.testing.assert_close(weights(out), weights(tmp_path / "unbroken"), atol=0, rtol=0)
    assert losses(out) == losses(tmp_path / "unbroken")


def test_sigterm_saves_although_no_checkpoint_is_due(run_pretraining, tmp_path, monkeypatch):
    from training.optimiser import Optimiser
    from training.stopping import Stopped

    step, steps = Optimiser.step, []

    def step_then_signal(self, rate_factor):
        steps.append(step(self, rate_factor))
        if len(steps) == 3:
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(Optimiser, "step", step_then_signal)
    with pytest.raises(Stopped):
        run_pretraining(max_steps=9)
    assert torch.load(tmp_path / "out/checkpoint.pt")["state"]["step"] == 3


def test_two_machines_give_the_result_of_one_process(start, run_pretraining, model_of, tmp_path):
    model, address = model_of("bert", 0.0), on_loopback()
    rows = run_pretraining("size", model=model, batch_size=10_000, max_steps=1)["settings"][
        "batch_size"
    ]
    # The other batch of each epoch has one row, which leaves the second process without any.
    nodes = [
        start(torchrun("--nnodes", 2, "--node-rank", rank, *address), model, batch_size=rows - 1)
        for rank in (0, 1)
    ]
    (leader, log), (follower, _) = map(finish, nodes)
    assert "2 × CPU" in log
    assert ("Validation loss" in leader, follower) == (True, "")
    run_pretraining("one", model=model, max_steps=STEPS, batch_size=rows - 1)
    assert losses(tmp_path / "out") == pytest.approx(losses(tmp_path / "one"), rel=1e-4)
    two, one = (metrics(tmp_path / name)[-1]["validation_loss"] for name in ("out", "one"))
    assert two == pytest.approx(one, rel=1e-4)
    torch.testing.assert_close(
        weights(tmp_path / "out"), weights(tmp_path / "one"), atol=1e-4, rtol=0
    )


def test_a_terminated_pair_resumes_as_one_process(start, run_pretraining, model_of, tmp_path):
    out, model = tmp_path / "out", model_of("bert", 0.0)
    pair = start(torchrun("--nproc-per-node", 2, *on_loopback()), model)
    wait_for(pair, out / "checkpoint.pt")
    pair.terminate()
    _, stderr = pair.communicate(timeout=100)
    saved_at = torch.load(out / "checkpoint.pt")["state"]["step"]
    assert stderr.count(f"Stopped and saved after step {saved_at}.") == 1
    run_pretraining("out", model=model, max_steps=STEPS, batch_size=8)
    run_pretraining("one", model=model, max_steps=STEPS, batch_size=8)
    torch.testing.assert_close(weights(out), weights(tmp_path / "one"), atol=1e-4, rtol=0)
