"""The part of a web address's query that says which page it is."""

import re

_TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|phpsessid|jsessionid)=", re.IGNORECASE)


def untracked(query: str) -> list[str]:
    """Its pairs, without those that follow a visitor."""
    return [pair for pair in query.split("&") if not _TRACKING.match(pair)]
