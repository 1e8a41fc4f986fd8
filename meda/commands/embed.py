"""`meda embed`."""

from typer import Typer

app = Typer(name="embed", help="Train and judge word vectors.", no_args_is_help=True)
