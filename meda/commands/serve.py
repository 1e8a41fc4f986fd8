"""`meda serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from meda.commands.options import DatabaseUrl
from meda_core.errors import require

app = Typer()


@app.command()
def serve(
    host: Annotated[
        str, Option(help="The address to listen on. The default is this machine only.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    folders: Annotated[
        list[Path] | None,
        Option(
            "--folder",
            metavar="DIR",
            help="Where to look for exports and runs. Repeatable. Default: the current folder.",
        ),
    ] = None,
    db: DatabaseUrl = None,
) -> None:
    """Browse, search and review the corpus in a web page. Open the address that it prints."""
    from meda.web import server
    from meda.web.site import Site

    for folder in folders or ():
        require(folder.is_dir(), f"{folder} is not a folder. Check --folder.")
    token = server.choose_token()
    with server.listen(host, port) as listener:
        ready = server.prepare(Site(db, folders or [Path()], token))
        print(server.address(listener, token), flush=True)
        server.run(ready, listener)
