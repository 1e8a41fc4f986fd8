"""The addresses of e-Dok and VIP. Their queries begin with a bare word, and are sent as written."""

import re
from urllib.parse import unquote

_CALL = "/aLoadInfoDokRead?OpenAgent&id="
_DOCUMENT = re.compile(r"(?i)([^?]*)/aLoadInfoDokRead\?(?:.*&)?id=([^&]+)")
_BY_PATH = re.compile(r"(?i)([^?]*\.nsf)/(?:(?:[^/?]+/)?(X?[0-9a-f]{32})(?:\?.*)?|([\w-]+))$")
_LIST = re.compile(r"(?i)(.*/AEnterpriseSearchJSON\?.*&startIndex=)(\d{1,9})(.*)")
HITS_PER_PAGE = 10


def document_path(database: str, document: str) -> str:
    folders = re.split(r"[/\\]+", database)
    return "".join(f"/{folder}" for folder in folders if folder) + _CALL + document


def call_for(path: str) -> str:
    """The call that gives the document which `path` shows to people, or else `path` itself."""
    if match := _DOCUMENT.match(path):
        return document_path(match[1], match[2])
    # The link for people wraps a second address, which may or may not be escaped.
    given = {k.lower(): v for k, v in re.findall(r"(?i)[?&](unid|dbpath)=([^&]+)", unquote(path))}
    if len(given) == 2:
        return document_path(unquote(given["dbpath"]), given["unid"])
    if match := _BY_PATH.match(path):
        return document_path(match[1], match[2] or match[3])
    return path


def is_document(url: str) -> bool:
    return _CALL in url


def next_list_page(url: str) -> str | None:
    """The page after `url` in the list of all documents. None if `url` is no such page."""
    match = _LIST.match(url)
    return match and f"{match[1]}{int(match[2]) + HITS_PER_PAGE}{match[3]}"
