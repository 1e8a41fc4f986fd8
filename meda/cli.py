"""The `meda` command: its subcommands, its logging and its way of failing."""

import errno
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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


@contextmanager
def _each_error_once() -> Iterator[None]:
    """Of torchrun's processes on a machine, only the first to meet an error goes on to print it."""
    try:
        yield
    except (UserError, OSError) as error:
        # torchrun gives each process a folder for this file, in one that is new for each attempt.
        if own_file := os.environ.get("TORCHELASTIC_ERROR_FILE"):
            said = Path(own_file).parents[1] / f"meda-{zlib.crc32(ascii(str(error)).encode())}"
            with suppress(OSError):
                try:
                    said.touch(exist_ok=False)
                except FileExistsError:
                    sys.exit(getattr(error, "exit_status", 1))
        raise


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _each_error_once():
            app(prog_name="meda")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        cause = f"{error.strerror or error}" + f": {error.filename}" * bool(error.filename)
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        sys.exit(f"Error: {cause}" + ". Free some disk space, and run it again." * is_full)
    except MemoryError:
        sys.exit("Error: Out of memory. Give meda more, or a smaller input, and run it again.")
