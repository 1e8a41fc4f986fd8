"""A reply's headers, which are raw bytes in whatever encoding the server likes."""

import re
from urllib.parse import quote, urljoin

from scrapy.http import Response

from crawler.visits import Outcome, Validators

REDIRECTS = (301, 302, 303, 307, 308)

_SENDABLE = re.compile(r"[ -~\x80-\xff]{1,500}")


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def all_headers(response: Response) -> dict[str, list[str]]:
    return {
        name.decode("latin-1").lower(): [value.decode("latin-1") for value in values]
        for name, values in response.headers.items()
    }


def redirect_target(response: Response) -> str:
    location = quote(response.headers.get("Location") or b"", safe="%/?#:@!$&'()*+,;=[]")
    try:
        return urljoin(response.url, location)
    except ValueError:
        return ""


def validators_of(response: Response, outcome: Outcome) -> Validators | None:
    values = (header(response, name) for name in ("ETag", "Last-Modified"))
    etag, modified = (value if _SENDABLE.fullmatch(value) else None for value in values)
    return Validators(etag, modified, outcome) if etag or modified else None
