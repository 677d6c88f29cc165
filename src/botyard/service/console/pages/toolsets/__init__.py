"""The yard's toolsets."""

from fastapi import APIRouter

from botyard.service.console.pages.toolsets import browsing, gathering

router = APIRouter()
router.include_router(gathering.router)  # First, or /_new would be taken for a toolset.
router.include_router(browsing.router)
