"""The `meda` command: its subcommands, its logging and its way of failing."""

import io
import os
import sys

import typer

from meda.commands import (
    classify,
    cleaning,
    compare,
    crawl,
    database,
    embed,
    export,
    files,
    lookup,
    ner,
    pretrain,
    project,
    serve,
)
from meda_core.errors import UserError
from meda_core.logs import log_to_stderr

app = typer.Typer(
    help="From a list of sources to a medical language model. Start with `meda demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (
    project,
    crawl,
    files,
    cleaning,
    lookup,
    serve,
    database,
    export,
    pretrain,
    embed,
    classify,
    ner,
    compare,
):
    app.add_typer(commands.app)


@app.callback()
def _set_up_output() -> None:
    log_to_stderr()
    # meda reports what matters of a model's loading in its own words.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="meda")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        sys.exit(f"Error: {error.strerror or error}" + f": {error.filename}" * bool(error.filename))
    except MemoryError:
        sys.exit("Error: Out of memory. Give meda more, or a smaller input, and run it again.")
