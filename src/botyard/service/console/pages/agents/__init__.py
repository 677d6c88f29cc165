"""Every bot's agents, and for each its settings and its tools."""

from fastapi import APIRouter

from botyard.service.console.pages.agents import profile, rebinding, tools

router = APIRouter()
for _part in (profile, tools, rebinding):
    router.include_router(_part.router, prefix="/agents")
