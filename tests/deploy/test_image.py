"""The Dockerfile and its build context, as far as they can be checked without an engine."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

from tests.deploy.programs import ROOT, program

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
PACKAGES = ["corpus", "crawler", "db", "meda", "meda_core", "training"]


def in_context(name):
    """By Docker's rules: the last pattern that matches the path or a folder above it decides."""
    verdict = True
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        pattern = re.escape(line.removeprefix("!"))
        pattern = pattern.replace(r"\*\*/", "(.+/)?").replace(r"\*", "[^/]*")
        if line and not line.startswith("#") and re.fullmatch(f"{pattern}(/.+)?", name):
            verdict = line.startswith("!")
    return verdict


def tracked(*paths):
    command = ["git", "ls-files", "-z", *paths]
    listing = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if listing.returncode:
        pytest.skip("This is not a git clone")
    return set(listing.stdout.split("\0")[:-1])


@pytest.mark.parametrize(
    "name",
    [
        *(".env", ".git/config", "meda.toml", "meda.db", "journaler.csv", "books/a.pdf"),
        *("output/adapted/model.safetensors", "corpus/train.jsonl", "db/meda.db"),
        *("training/labelled.xlsx", "meda/meda.toml", ".venv/lib/a.py"),
    ],
)
def test_a_users_files_stay_out_of_the_build(name):
    assert not in_context(name)


def test_the_context_has_what_is_copied_and_builds_a_whole_wheel(tmp_path):
    for name in filter(in_context, tracked()):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    copied = re.findall(r"(?:^COPY(?: --\S+)*|&& cp) (\S+)", DOCKERFILE, re.MULTILINE)
    assert len(copied) == 3
    assert all((tmp_path / name).exists() for name in copied)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    [wheel] = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert tracked(*PACKAGES) - set(archive.namelist()) == set()


@pytest.mark.parametrize(("target", "has_torch"), [("corpus", False), ("training", True)])
def test_a_target_has_its_extras_and_ends_as_an_ordinary_user(target, has_torch):
    [stage] = [part for part in DOCKERFILE.split("\nFROM ") if f" AS {target}\n" in part]
    [extras] = re.findall(r"\.whl\)\[(.+)\]", stage)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = [name for e in extras.split(",") for name in project["optional-dependencies"][e]]
    assert any(name.startswith("torch") for name in needed) == has_torch
    assert stage.rstrip().endswith("\nUSER meda")


def test_the_dockerfile_passes_the_linters(tmp_path):
    offline = ["--skip-check-update", "--skip-version-check", "--disable-telemetry"]
    trivy = [program("trivy"), "config", "--format", "json", "--cache-dir", tmp_path, *offline]
    report = subprocess.run([*trivy, ROOT / "Dockerfile"], capture_output=True, check=True)
    [result] = json.loads(report.stdout)["Results"]
    assert result["MisconfSummary"]["Successes"] > 20
    # One image runs servers and one-off jobs, so no one health check fits it.
    assert [each["Title"] for each in result["Misconfigurations"]] == ["No HEALTHCHECK defined"]

    script = "\n".join(re.findall(r"^RUN(?: +--\S+)* +(.+)", DOCKERFILE, re.MULTILINE))
    shellcheck = [program("shellcheck"), "--shell=sh", "-"]
    subprocess.run(shellcheck, input=script, text=True, check=True)


def test_a_clone_on_windows_keeps_the_line_ends_of_the_services_script():
    [script] = tracked("deploy/meda-service")
    command = ["git", "-c", "core.autocrlf=true", "cat-file", "--filters", f":{script}"]
    assert b"\r" not in subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
