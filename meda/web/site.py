"""What the pages share: the database, the work in the background, addresses and templates."""

import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from corpus import review
from corpus.export.card import REASONS
from corpus.late_masking import mask_stored
from corpus.masking import mask_address
from corpus.search_index import catch_up
from db.database import Database, NoCorpusError
from meda.web import marking
from meda.web.background import Background
from meda.web.outputs import Output, find_outputs

logger = logging.getLogger(__name__)


class Site:
    def __init__(self, database_url: str | None, folders: Sequence[Path], token: str) -> None:
        self.token = token
        self.folders = [folder.resolve() for folder in folders]
        self.outputs: dict[str, Output] | None = None
        """By key. None until the folders have been looked through."""
        self.finding = Background(self._find_outputs)
        self.indexing = Background(lambda: catch_up(self.database()))
        self._database_url = database_url
        self._database: Database | None = None
        self._opening = threading.Lock()
        self._templates = _templates(url=self.url, token=token)
        self.finding.run()
        try:
            self.database()
            self.indexing.run()
        except NoCorpusError as error:
            logger.warning("%s", error)

    def database(self) -> Database:
        """Opened once it exists, so that the page can start before the pipeline does."""
        with self._opening:
            if self._database is None:
                database = Database(self._database_url, create=False)
                mask_stored(database)
                self._database = database
            return self._database

    def url(self, path: str, fragment: str = "", **query: object) -> str:
        given = {name: value for name, value in query.items() if value}
        address = f"{path}?{urlencode(given | {'token': self.token}, doseq=True)}"
        return f"{address}#{fragment}" if fragment else address

    def page(self, template: str, status: int = 200, **values: object) -> HTMLResponse:
        text = self._templates.get_template(f"{template}.html").render(values)
        # A folder's name need not be Unicode.
        return HTMLResponse(text.encode(errors="replace"), status)

    def redirect(self, path: str, fragment: str = "", **query: object) -> RedirectResponse:
        return RedirectResponse(self.url(path, fragment, **query), 303)

    def _find_outputs(self) -> None:
        self.outputs = {output.key: output for output in find_outputs(self.folders)}


def _templates(**values: Any) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("meda.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= values | {"REASONS": REASONS, "RESTORABLE": review.RESTORABLE}
    templates.globals |= {"differences": marking.differences, "highlights": marking.highlights}
    templates.filters |= {
        "abridged": marking.abridged,
        "number": "{:,}".format,
        "digest": review.text_digest,
        "masked": mask_address,
    }
    for name in templates.list_templates():  # Or else each page's first visitor would wait.
        templates.get_template(name)
    return templates


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]
