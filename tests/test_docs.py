import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from meda.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def leaves(name, command):
    children = getattr(command, "commands", {})
    yield from [(name, command)] * (not children)
    for child_name, child in children.items():
        yield from leaves(f"{name} {child_name}", child)


COMMANDS = dict(leaves("meda", get_command(app)))


def options_of(command):
    options = [each for each in command.params if each.param_type_name == "option"]
    return {name: each for each in options for name in (*each.opts, *each.secondary_opts)}


def split(words):
    """The name of the command that `words` begin with, and its arguments."""
    for length in (2, 3):
        if (name := " ".join(words[:length])) in COMMANDS:
            return name, words[length:]
    return None, words[1:]


def tokens(page):
    for block in MarkdownIt("gfm-like", {"linkify": False}).parse(page.read_text("utf-8")):
        yield from (block, *(block.children or ()))


def blocks(page, language):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info == language]


def command_lines(script):
    """Each call of meda, also through `torchrun`, Compose or Slurm, or offered in a comment."""
    start = r"(?:^ *|or: |-m |pipeline )meda |train\.sbatch "
    for rest in re.findall(rf"(?m)(?:{start})([^|>#\n]*)", script.replace("\\\n", "")):
        yield ["meda", *shlex.split(rest)]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_the_commands_in_code_blocks_parse(page):
    for script in blocks(page, "sh"):
        for words in command_lines(script):
            name, arguments = split(words)
            assert name, words
            COMMANDS[name].make_context(name, arguments)


@each_page
def test_the_commands_in_the_text_have_the_options_that_they_are_given(page):
    for token in tokens(page):
        if token.type == "code_inline" and re.match(r"meda [a-z]", token.content):
            name, arguments = split(token.content.split())
            if name is None:
                assert any(known.startswith(f"{token.content} ") for known in COMMANDS), token
                continue
            given = {word for word in arguments if word.startswith("--")}
            assert given <= {"--help", *options_of(COMMANDS[name])}, token.content


@each_page
def test_python_and_toml_blocks_parse(page):
    for program in blocks(page, "python"):
        compile(program, page.name, "exec")
    for settings in blocks(page, "toml"):
        assert tomllib.loads(settings)


@each_page
def test_links_lead_to_files_and_headings(page):
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)]
    for target in (each for each in targets if each and "://" not in each):
        path, _, anchor = target.partition("#")
        linked = page.parent / (path or page.name)
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target


def test_the_reference_has_each_command_with_its_arguments_and_options():
    reference, listed = (ROOT / "docs/commands.md").read_text("utf-8"), {}
    for usage, others in re.findall(r"(?m)^\| \[`(meda .*?)`\].*\|(.*)\|$", reference):
        name, required = split(re.sub(r"(--\S+) \S+", r"\1", usage).split())
        words = [*required, *(f"[{option}]" for option in re.findall(r"`(.*?)`", others))]
        listed[name] = sorted(re.sub(r"[A-Z_]+", "ARGUMENT", word) for word in words)

    def spelled(name, parameter):
        name += "…" * (parameter.multiple or parameter.nargs == -1)
        return name if parameter.required else f"[{name}]"

    def expected(command):
        arguments = [("ARGUMENT", p) for p in command.params if p.param_type_name == "argument"]
        return sorted(spelled(*each) for each in (*arguments, *options_of(command).items()))

    assert listed == {name: expected(command) for name, command in COMMANDS.items()}


def test_another_page_explains_each_command_and_option():
    manual = "".join(page.read_text("utf-8") for page in PAGES[1:] if page.name != "commands.md")
    for name, command in COMMANDS.items():
        assert name in manual
        assert set(options_of(command)) <= set(re.findall(r"--[a-z-]+", manual)), name


def test_the_walkthrough_runs_until_it_needs_a_download(tmp_path):
    script = "".join(blocks(ROOT / "docs/walkthrough.md", "sh")).partition("MODEL=")[0]
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = script.replace("8123", str(free.getsockname()[1]))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with subprocess.Popen(
        ["bash", "-ec", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            output = shell.communicate(timeout=600)[0]
        finally:
            # A failure would leave the site's server behind.
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert shell.returncode == 0
    assert "ringe på tlf. [PHONE]" in output
    assert (tmp_path / "walk/vectors/vectors.bin").exists()
