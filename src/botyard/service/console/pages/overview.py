"""The overview page."""

from fastapi import APIRouter, Response

from botyard.service.console.visit import Visiting

router = APIRouter()


@router.get("/")
async def overview(visit: Visiting) -> Response:
    return visit.page("overview.html", bots=visit.setup.bots)
