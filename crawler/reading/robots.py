"""robots.txt, made ready for its parsers."""

import re

from crawler.config import ROBOT_NAME

_AGENT = re.compile(r"(?i)\s*user[- ]?agent(?:\s*:|\s)\s*([\w*-]*)")


def robots_text(body: bytes) -> str:
    """The file with each agent named `meda`, `*` or `other`.

    Protego takes "med" for meda but not "meda/1.0", where RFC 9309 compares the whole product
    token. It also copies each rule for each agent of its group, which can take gigabytes.
    """
    return "\n".join(map(_renamed, body.decode("utf-8-sig", "replace").splitlines()))


def _renamed(line: str) -> str:
    if (agent := _AGENT.match(line)) is None:
        return line
    name = agent[1].lower().strip("*") or agent[1][:1]
    return f"User-agent: {name if name in (ROBOT_NAME, '*') else 'other'}"
