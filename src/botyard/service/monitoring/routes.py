"""Probes and scrapers use an address, so these answer to any host name."""

from hmac import compare_digest

from aiohttp import web

from botyard.common.extras import import_extra
from botyard.common.secrets import remember
from botyard.yard import Yard

PATHS = ("/healthz", "/readyz", "/metrics")
TOKEN_VARIABLE = "BOTYARD_METRICS_TOKEN"
"""Not one of the yard's tokens, which could not be checked while the database is away."""


async def answer(yard: Yard, request: web.BaseRequest, *, is_draining: bool) -> web.Response:
    if request.method not in ("GET", "HEAD"):
        raise web.HTTPMethodNotAllowed(request.method, ["GET", "HEAD"])
    if request.path == "/metrics":
        return await _metrics(yard, request)
    if request.path == "/readyz" and (is_draining or not yard.store.is_reachable):
        return web.Response(status=503, text="draining\n" if is_draining else "the database is away\n")
    return web.Response(text="ok\n")


async def _metrics(yard: Yard, request: web.BaseRequest) -> web.Response:
    wanted = yard.facilities.env.get(TOKEN_VARIABLE, "").strip()
    remember(wanted)
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    matches = compare_digest(*(each.strip().encode(errors="replace") for each in (given, wanted)))
    if not (wanted and matches and scheme.lower() == "bearer"):
        how = f"Set {TOKEN_VARIABLE} in the yard's .env, and send it as `Authorization: Bearer TOKEN`.\n"
        return web.Response(status=401, text=how, headers={"WWW-Authenticate": "Bearer"})
    metrics = await import_extra("botyard.service.monitoring.metrics", "all")
    return web.Response(body=await metrics.page(yard), headers={"Content-Type": metrics.CONTENT_TYPE})
