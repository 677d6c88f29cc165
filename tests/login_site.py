"""A small site with a login, and what tests need to drive a real Chromium at it."""

import asyncio
import os
import secrets
from functools import cache

import pytest
from aiohttp import web

from botyard.common.errors import BotyardError
from botyard.testing.server import LoopbackServer
from botyard.toolsets.browser import chromium

USER, PASSWORD, CODE = "ada", 'open "sesame" & co', "481516"

SIGN_IN = [
    {"action": "type", "target": "#user", "text": USER},
    {"action": "type", "target": "#password", "text": PASSWORD},
    {"action": "click", "target": "#go"},
]
"""The browser steps that sign in at /login."""

_LOGIN = """<title>Sign in</title><form method=post>
<label>User <input id=user name=user></label>
<label>Password <input id=password name=password type=password></label>
{code}<button id=go>Sign in</button></form>"""
_CODE_FIELD = "<label>Code <input id=code name=code></label>"


@cache
def _why_no_chromium():
    try:
        asyncio.run(chromium.find(os.environ))
    except BotyardError as error:
        return str(error)
    return ""


needs_chromium = pytest.mark.skipif(bool(_why_no_chromium()), reason=_why_no_chromium())
CHROMIUM_ENV = f"BOTYARD_CHROMIUM='{os.environ.get('BOTYARD_CHROMIUM', '')}'\n"
"""For the .env of a test's yard, which does not see the developer's environment."""


class LoginSite(LoopbackServer):
    """/account shows `news` to whoever has signed in at /login, by a cookie that ends with the browser.

    A bot reaches it with `hosts: [127.0.0.1]`.
    """

    def __init__(self, news="Nothing new."):
        super().__init__()
        self.news = news
        self.asks_for_code = False
        self.pages = {}
        """More of them, by path: HTML, or a handler."""
        self.requests = []
        """The path of each."""
        self.sessions = set()
        self.app.router.add_route("*", "/{path:.*}", self._serve)

    @property
    def alias(self):
        """The same server under the host `localhost`, which to a browser is another site."""
        return self.url.replace("127.0.0.1", "localhost")

    def new_session(self):
        """The value of a `session` cookie that is signed in."""
        self.sessions.add(session := secrets.token_hex())
        return session

    async def _serve(self, request):
        self.requests.append(request.path)
        pages = {"/login": self._login, "/logout": self._logout, "/account": self._account} | self.pages
        if request.path not in pages:
            raise web.HTTPNotFound
        page = pages[request.path]
        page = await page(request) if callable(page) else page
        return web.Response(text=page, content_type="text/html") if isinstance(page, str) else page

    async def _login(self, request):
        form = _LOGIN.format(code=_CODE_FIELD if self.asks_for_code else "")
        if request.method == "GET":
            return form
        expected = {"user": USER, "password": PASSWORD} | ({"code": CODE} if self.asks_for_code else {})
        if dict(await request.post()) != expected:
            return f"{form}<p>Wrong password.</p>"
        redirect = web.HTTPSeeOther("/account")
        redirect.set_cookie("session", self.new_session(), httponly=True)
        raise redirect

    async def _logout(self, request):
        redirect = web.HTTPSeeOther("/login")
        redirect.del_cookie("session")
        raise redirect

    async def _account(self, request):
        if request.cookies.get("session") not in self.sessions:
            raise web.HTTPSeeOther("/login")
        return f"<title>Account</title><h1>Signed in as {USER}</h1><p>{self.news}</p>"
