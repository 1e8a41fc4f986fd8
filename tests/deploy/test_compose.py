import json
import re
import shutil
import stat
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests

from tests.builders import SAMPLE, sentences
from tests.deploy.programs import ROOT, free_port, wait_until
from tests.deploy.stack import Stack, compose_config

SETTINGS = """
[[import]]
paths = ["noter"]
source = "noter"
[export]
row_length = 32
[pretrain]
model = "model"
max_steps = 2
[classify]
data = "sentences"
max_steps = 2
"""


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return compose_config(tmp_path_factory.mktemp("clone"))["services"]


def test_only_the_page_is_published_and_only_on_loopback(services):
    ports = [(name, port) for name, each in services.items() for port in each.get("ports", [])]
    assert [(name, port["host_ip"]) for name, port in ports] == [("web", "127.0.0.1")]


def test_each_service_waits_for_the_one_that_it_needs(services):
    waits = {
        name: {other: rule["condition"] for other, rule in each.get("depends_on", {}).items()}
        for name, each in services.items()
    }
    done = "service_completed_successfully"
    assert waits == {
        "password": {},
        "db": {"password": done},
        "migrate": {"db": "service_healthy"},
        "pipeline": {"migrate": done},
        "web": {"migrate": done},
        "pretrain": {"pipeline": done},
        "finetune": {"pretrain": done},
    }


def test_only_training_needs_a_gpu(services):
    for name, each in services.items():
        reservations = each.get("deploy", {}).get("resources", {}).get("reservations", {})
        devices = [device["capabilities"] for device in reservations.get("devices", [])]
        has = (each.get("profiles"), devices, each.get("build", {}).get("target") == "training")
        trains = name in ("pretrain", "finetune")
        assert has == ((["gpu"], [["gpu"]], True) if trains else (None, [], False))


def test_the_images_user_owns_each_volume(services):
    [owned] = re.findall(r"install -d -o meda -g meda (.+)", (ROOT / "Dockerfile").read_text())
    built = [each for each in services.values() if "build" in each]
    assert {volume["target"] for each in built for volume in each["volumes"]} == set(owned.split())


def test_the_data_lies_where_this_version_of_postgresql_keeps_it(services):
    version = int(re.match(r"postgres:(\d+)", services["db"]["image"])[1])
    [data] = [each["target"] for each in services["db"]["volumes"] if each["source"] == "database"]
    assert data == "/var/lib/postgresql" + "/data" * (version < 18)


def test_the_password_is_made_once_and_shown_nowhere(tmp_path):
    stack = Stack(tmp_path)
    file = Path(stack.environment("db")["POSTGRES_PASSWORD_FILE"])
    assert stack.run("password") == ""
    password = file.read_text()
    assert re.fullmatch("[0-9a-f]{48}", password)
    stack.run("password")
    assert file.read_text() == password
    assert {stat.S_IMODE(path.stat().st_mode) for path in file.parent.iterdir()} == {0o600}
    file.unlink()
    stack.run("password")
    assert file.read_text() != password


@contextmanager
def page(stack):
    """The overview, from the address that the service prints."""
    server = stack.start("web")
    try:
        wait_until(lambda: "token=" in stack.log("web"), server)
        address = re.search(r"http://\S+", stack.log("web"))[0]
        [port] = stack.config["services"]["web"]["ports"]
        assert address.startswith(f"http://{port['host_ip']}:{port['published']}/")
        assert requests.get(address.partition("?")[0]).status_code in (401, 403)
        yield requests.get(address).text
    finally:
        server.terminate()
        server.wait()


def test_a_fresh_clone_runs_the_sample_and_a_later_project_holds_none_of_it(tmp_path, model_of):
    stack = Stack(tmp_path, MEDA_PORT=str(free_port()), MEDA_SAMPLE_MODEL=str(model_of()))
    stack.run("password")
    with stack.database():
        assert stack.run("migrate").count("is up to date") == 2
        assert "netdoktor" in stack.run("pipeline")
        assert (tmp_path / "sample/shards/manifest.json").exists()
        with page(stack) as overview:
            assert "netdoktor" in overview

        (stack.clone / "meda.toml").write_text(SETTINGS)
        (stack.clone / "noter").mkdir()
        for number in range(30):
            (stack.clone / f"noter/{number}.txt").write_text("\n\n".join(sentences()[number::30]))
        shutil.copytree(model_of(), stack.clone / "model")
        shutil.copytree(SAMPLE / "sentences", stack.clone / "sentences")
        stack.run("pipeline")
        sources = json.loads(stack.run("pipeline", "meda", "stats", "--json"))["sources"]
        assert [each["source"] for each in sources] == ["noter"]
        for service, model in (("pretrain", "adapted"), ("finetune", "classifier")):
            assert not (stack.clone / "output" / model).exists()
            stack.run(service)
            assert (stack.clone / "output" / model / "model.safetensors").exists()
        with page(stack) as overview:
            assert ("noter" in overview, "netdoktor" in overview) == (True, False)
    password = (tmp_path / "secrets/password").read_text()
    assert not any(password in log.read_text() for log in tmp_path.glob("*.log"))


def test_the_users_variables_reach_the_pipeline(tmp_path):
    given = {"MEDA_CONTACT": "a@example.org", "HF_HUB_OFFLINE": "1"}
    pipeline = compose_config(tmp_path, **given)["services"]["pipeline"]
    assert given.items() <= pipeline["environment"].items()
