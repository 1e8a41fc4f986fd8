"""What stands before every route: the token, and the limits put on the browser.

The token travels in each address and never in a cookie. A browser sends a host's cookies to all of
its ports, where other users' servers listen. Without a cookie, a request that another page
provokes carries no authority, whichever name it has made point to this machine.
"""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = _refusal(Request(scope), token)
        answer = PlainTextResponse(refusal, 403) if refusal else app
        await answer(scope, receive, send_with_headers)

    return guard


def _refusal(request: Request, token: str) -> str | None:
    if not secrets.compare_digest(request.query_params.get("token", "").encode(), token.encode()):
        return "Open the whole address that `meda serve` printed, with its token."
    if request.method != "GET" and _is_from_another_page(request):
        return "Another web page cannot make changes here."
    return None


def _is_from_another_page(request: Request) -> bool:
    """Browsers send the first header only to loopback and HTTPS addresses. Scripts send neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")
