"""Keeps other people's web pages from using the operator's browser to reach the site."""

from aiohttp import web
from yarl import URL

from botyard.definitions.bots import Http

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def refusal(request: web.BaseRequest, settings: Http) -> web.Response | None:
    if _host(request) not in (*LOOPBACK, URL(settings.address).host):
        # A stranger's name that points at this machine would make their page our origin.
        why = "This yard does not answer to that name. To use one, set yard.http.url in bot.yaml."
        return web.Response(status=421, text=why)
    if _is_from_another_site(request, settings):
        return web.Response(status=403, text="Requests from other sites are refused.")
    return None


def _host(request: web.BaseRequest) -> str | None:
    try:
        return URL.build(authority=request.headers.get("Host", "")).host
    except ValueError:
        return None


def _is_from_another_site(request: web.BaseRequest, settings: Http) -> bool:
    """Another port of this machine is another site. Following a link from one is harmless."""
    headers = request.headers
    if request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document":
        return False
    own = (f"http://{request.host}", settings.address)
    return headers.get("Origin", own[0]) not in own or headers.get("Sec-Fetch-Site", "none") not in (
        "none",
        "same-origin",
    )
