"""Working with no network, and behind a firewall that never answers."""

import os
import shutil
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest
from huggingface_hub import constants

from meda.loopback import serve
from meda_core import hub
from meda_core.errors import UserError
from meda_core.tokenizer import TextEncoder, loading
from tests.builders import SAMPLE, sentences

NAME = "klinik/lille-bert"
# Python loads this at its start, so it covers worker processes too.
GUARD = """
import sys

def refuse(event, arguments):
    looks_up = event in ("socket.getaddrinfo", "socket.gethostbyname")
    if looks_up or (event == "socket.connect" and isinstance(arguments[1], tuple)):
        with open({attempts!r}, "a") as attempts:
            print(event, arguments, file=attempts)
        raise OSError("no network")

sys.addaudithook(refuse)
"""
COMMANDS = """
import shlex, sys
import torch  # Or an export would hide it from transformers for the rest of this process.
from meda.cli import app

for command in sys.argv[1:]:
    assert not app(shlex.split(command), standalone_mode=False), command
"""


def put_in_cache(cache, model, ignore=()):
    """As `hf download` leaves it, once a copy has replaced its links with files."""
    folder, commit = cache / f"models--{NAME.replace('/', '--')}", "a" * 40
    shutil.copytree(model, folder / "snapshots" / commit, ignore=shutil.ignore_patterns(*ignore))
    (folder / "refs").mkdir()
    (folder / "refs/main").write_text(commit)


def without_network():
    """A network namespace with nothing in it, where this machine allows one."""
    prefix = ["unshare", "--map-root-user", "--net"]
    works = shutil.which("unshare") and subprocess.run([*prefix, "true"]).returncode == 0
    return prefix if works else []


def test_every_stage_runs_without_trying_the_network(tmp_path, model_of):
    put_in_cache(tmp_path / "copied/hub", model_of())
    shutil.copytree(SAMPLE, tmp_path / "sample")
    (tmp_path / "sitecustomize.py").write_text(GUARD.format(attempts=str(tmp_path / "attempts")))
    (tmp_path / "annotated").mkdir()
    for number, text in enumerate(sentences()[:20]):
        (tmp_path / f"annotated/{number}.txt").write_text(f"Astma. {text}")
        (tmp_path / f"annotated/{number}.ann").write_text("T1\tSYGDOM 0 5\tAstma\n")
    quickly = "--max-steps 2 --device cpu"
    commands = [
        "import sample/site --source journaler",
        "export text",
        f"export shards --format shards --tokenizer {NAME} --row-length 32",
        f"pretrain shards --model {NAME} --out adapted {quickly}",
        f"classify train sample/sentences --model {NAME} --out classifier {quickly}",
        f"ner train annotated --model adapted --out tagger {quickly}",
        f"compare sample/sentences --model adapted --model {NAME} --out comparison {quickly} "
        "--seeds 1 --learning-rate 1e-4",
    ]
    environment = {name: value for name, value in os.environ.items() if "HF_" not in name}
    environment.pop("TRANSFORMERS_OFFLINE", None)
    environment["HF_HOME"] = str(tmp_path / "copied")
    environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(SAMPLE.parents[1])])
    command = [*without_network(), sys.executable, "-c", COMMANDS, *commands]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert not (tmp_path / "attempts").exists()
    for out in ("adapted", "classifier", "tagger", "comparison"):
        assert (tmp_path / out / "results.json").exists()


@pytest.fixture
def hub_at(tmp_path, monkeypatch):
    """Gives this process an empty cache, and aims it at a stand-in for the hub."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    return lambda address: monkeypatch.setattr(constants, "ENDPOINT", address)


@pytest.fixture
def silent_hub(hub_at, monkeypatch):
    monkeypatch.setattr(hub, "ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        hub_at(f"http://127.0.0.1:{listener.getsockname()[1]}")
        yield


@pytest.mark.usefixtures("silent_hub")
def test_a_model_that_is_not_here_gets_a_message_though_the_hub_is_silent():
    with pytest.raises(UserError, match=f"hub cannot be reached.*hf download {NAME}"):
        TextEncoder(NAME)
    assert not constants.HF_HUB_OFFLINE


@pytest.mark.usefixtures("silent_hub")
def test_a_cached_tokenizer_does_not_pass_for_its_weights(tmp_path, model_of):
    from transformers import AutoModel

    put_in_cache(tmp_path, model_of(), ignore=["*.safetensors"])
    assert TextEncoder(NAME).fingerprint() == TextEncoder(str(model_of())).fingerprint()
    with pytest.raises(UserError, match="its model is not in the cache"), loading("model", NAME):
        AutoModel.from_pretrained(NAME)


@pytest.mark.parametrize(("status", "is_used"), [(200, True), (401, True), (503, False)])
def test_a_hub_that_answers_is_used_for_what_the_cache_lacks(hub_at, status, is_used):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(status)
            self.end_headers()

    with serve(Hub) as address:
        hub_at(address)
        with loading("model", NAME):
            assert constants.is_offline_mode() != is_used
