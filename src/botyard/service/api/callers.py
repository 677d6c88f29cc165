"""What a route is handed: the caller's access, once their token and their rate have been checked."""

from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from botyard.service import tokens
from botyard.service.access import Access
from botyard.service.errors import ServiceError
from botyard.service.http.bearer import access_of
from botyard.service.http.limits import Limits

_SCHEME = HTTPBearer(scheme_name="token", description="From `botyard token create`.", auto_error=False)


async def _limits(request: Request) -> Limits:
    limits: Limits = request.app.state.limits
    return limits


Limited = Annotated[Limits, Depends(_limits)]


async def _admit(request: Request, limits: Limited, _: Annotated[object, Depends(_SCHEME)]) -> Access:
    access = await access_of(request.app.state.yard, request.headers.get("Authorization"))
    if access.token and access.token.expose == ("a2a",):
        raise ServiceError("denied", "This token is for A2A only.")
    setup, who = await access.check()
    limits.count(access, setup.bots[who.bot].limits.messages_per_minute)
    return access


Caller = Annotated[Access, Depends(_admit)]


def needs(part: tokens.Part) -> Any:
    async def check(access: Caller) -> None:
        access.require(part)

    return Depends(check)
