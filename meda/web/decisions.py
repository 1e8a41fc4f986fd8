"""Making, listing and undoing decisions. Each change leads back to where it shows."""

from fastapi import APIRouter, Response

from corpus import browsing, review
from meda.web.pages import ROWS, Id, Position
from meda.web.site import TheSite

router = APIRouter()


@router.get("/review")
def decisions(site: TheSite, start: Position = 0) -> Response:
    with site.database().read() as connection:
        rows = browsing.decisions(connection, start, ROWS + 1)
    more = len(rows) > ROWS and site.url("/review", start=start + ROWS)
    return site.page("review", decisions=rows[:ROWS], more=more)


@router.post("/documents/{document_id}/exclude")
def exclude(site: TheSite, document_id: Id) -> Response:
    with site.database().write() as connection:
        review.exclude(connection, document_id)
    return site.redirect(f"/documents/{document_id}")


@router.post("/documents/{document_id}/restore")
def restore(site: TheSite, document_id: Id, digest: str, at: Position = 0) -> Response:
    with site.database().write() as connection:
        at = review.restore(connection, document_id, digest, at)
    return site.redirect(f"/documents/{document_id}", f"p{at}", at=at)


@router.post("/documents/{document_id}/undo")
def undo(
    site: TheSite, document_id: Id, restoration: Id = 0, at: Position = 0, listed: bool = False
) -> Response:
    """Undo that restoration, or else the exclusion."""
    with site.database().write() as connection:
        if restoration:
            review.undo_restoration(connection, restoration)
        else:
            review.undo_exclusion(connection, document_id)
    if listed:
        return site.redirect("/review")
    return site.redirect(f"/documents/{document_id}", f"p{at}" * bool(restoration), at=at)
