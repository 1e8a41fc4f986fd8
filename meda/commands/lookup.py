"""`meda search` and `meda remove`."""

from typer import Typer

app = Typer()
