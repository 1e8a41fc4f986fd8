"""The socket, the token and the server's life."""

import asyncio
import errno
import ipaddress
import logging
import os
import secrets
import socket
import sys
from contextlib import suppress
from urllib.parse import urlencode

import uvicorn
from starlette.types import ASGIApp, Message

from meda.web.app import create_app
from meda.web.site import Site
from meda_core.errors import UserError, require

logger = logging.getLogger(__name__)

MIN_TOKEN_LENGTH = 16


def choose_token() -> str:
    token = os.environ.get("MEDA_TOKEN", "").strip() or secrets.token_hex(24)
    require(
        len(token) >= MIN_TOKEN_LENGTH,
        f"MEDA_TOKEN could be guessed. Give it at least {MIN_TOKEN_LENGTH} characters, "
        "or leave it unset for a random token.",
    )
    return token


def listen(host: str, port: int) -> socket.socket:
    require(host.strip(), "--host is empty. Give an address, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(
                f"Port {port} is taken, perhaps by another `meda serve`. "
                "Choose another with --port, or --port 0 for any free one."
            ) from error
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port."
        ) from error
    # Connections inherit this. Without it, a page's body waits 40 ms for its header's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket, token: str) -> str:
    """By number: another user could listen on the other address that `localhost` stands for."""
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    host = f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}/?{urlencode({'token': token})}"


def prepare(site: Site) -> uvicorn.Server:
    # A page gives up the interpreter at every row, and would wait 5 ms for indexing each time.
    sys.setswitchinterval(0.0001)
    app = create_app(site)
    asyncio.run(_rehearse(app, site.token))
    config = uvicorn.Config(
        app,
        access_log=False,  # Addresses hold the token and what was searched for.
        log_level="error",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    config.load()
    return uvicorn.Server(config)


def run(server: uvicorn.Server, listener: socket.socket) -> None:
    if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        logger.warning("Unless this is a container, the network can reach the page, unencrypted.")
    logger.info("Whoever has the address can read and review the corpus. Stop with Ctrl-C.")
    with suppress(KeyboardInterrupt):
        server.run([listener])


async def _rehearse(app: ASGIApp, token: str) -> None:
    """The first request builds the routes and reads indexes from disk. No visitor need wait."""
    query = urlencode({"token": token}).encode()
    scope = {"type": "http", "method": "GET", "path": "/", "query_string": query, "headers": []}
    unread = asyncio.Queue[Message]()
    await app(scope, unread.get, unread.put)
