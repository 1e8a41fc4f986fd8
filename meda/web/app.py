"""The application: its routes, its two static files and its ways of failing."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from db.database import NoCorpusError
from meda.web import decisions, pages
from meda.web.guard import guarded
from meda.web.site import Site
from meda_core.errors import UserError


def create_app(site: Site) -> ASGIApp:
    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        # Traces would carry the token and the searches to wherever the environment says.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site
    app.include_router(pages.router)
    app.include_router(decisions.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    def explain(request: Request, error: Exception) -> Response:
        match error:
            case NoCorpusError():
                status, title, text = 200, "No corpus yet", str(error)
            case UserError() if request.method == "POST":
                status, title, text = 409, "The decision was not saved", str(error)
            case UserError():
                status, title, text = 503, "The page cannot be shown", str(error)
            case HTTPException(status_code=status):
                title, text = "Nothing here", "There is no such page, or it has been removed."
            case _:
                status, title, text = 400, "Nothing here", "Part of the address is wrong."
        return site.page("message", status, title=title, text=text)

    for kind in (UserError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, explain)
    return guarded(app, site.token)
