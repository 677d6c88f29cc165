"""A server on loopback with sessions, and the authorization server that guards it."""

import hashlib
from base64 import b64encode, urlsafe_b64encode
from secrets import token_hex

from aiohttp import web
from yarl import URL

from botyard.testing.server import LoopbackServer


class RemoteServer(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.sessions = set()
        self.calls = []
        """The headers of each."""
        self.tokens = None
        """If set, the only ones that it accepts."""
        self.refresh_tokens = set()
        self.grants = []
        self.after_call = None
        """An HTTP status to answer with, once the tool has run."""
        self._challenges = {}
        self.app.add_routes(
            [
                web.post("/mcp", self._mcp),
                web.delete("/mcp", self._end),
                web.get("/about-the-resource", self._resource),
                web.get("/.well-known/oauth-authorization-server", self._metadata),
                web.post("/register", self._register),
                web.get("/authorize", self._authorize),
                web.post("/token", self._token),
                web.post("/revoke", self._revoke),
            ]
        )

    def settings(self, **more):
        return {"url": f"{self.url}/mcp", **more}

    async def _mcp(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.tokens is not None and token not in self.tokens:
            challenge = f'Bearer resource_metadata="{self.url}/about-the-resource"'
            return web.Response(status=401, headers={"WWW-Authenticate": challenge})
        message, session = await request.json(), request.headers.get("Mcp-Session-Id")
        result = {}
        if message["method"] == "initialize":
            self.sessions.add(session := token_hex())
            info = {"name": "remote", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        elif session not in self.sessions:
            return web.Response(status=404 if session else 400)
        elif "id" not in message:
            return web.Response(status=202)
        elif message["method"] == "tools/list":
            result = {"tools": [{"name": "post", "inputSchema": {"type": "object"}}]}
        elif message["method"] == "tools/call":
            self.calls.append(request.headers)
            if self.after_call:
                return web.Response(status=self.after_call)
            result = {"content": [{"type": "text", "text": f"Posted with {token or 'no token'}"}]}
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
        return web.json_response(reply, headers={"Mcp-Session-Id": session})

    async def _end(self, request):
        self.sessions.discard(request.headers["Mcp-Session-Id"])
        return web.Response()

    async def _resource(self, request):
        return web.json_response({"resource": f"{self.url}/mcp", "authorization_servers": [self.url]})

    async def _metadata(self, request):
        paths = {
            "authorization": "authorize",
            "token": "token",
            "registration": "register",
            "revocation": "revoke",
        }
        endpoints = {f"{name}_endpoint": f"{self.url}/{path}" for name, path in paths.items()}
        return web.json_response(
            {"issuer": self.url, "code_challenge_methods_supported": ["S256"], **endpoints}
        )

    async def _register(self, request):
        return web.json_response(await request.json() | {"client_id": token_hex()}, status=201)

    async def _authorize(self, request):
        code = token_hex()
        self._challenges[code] = request.query["code_challenge"]
        raise web.HTTPFound(
            URL(request.query["redirect_uri"]) % {"code": code, "state": request.query["state"]}
        )

    async def _token(self, request):
        form = await request.post()
        if not self._is_granted(form, request.headers):
            return web.json_response({"error": "invalid_grant"}, status=400)
        self.grants.append(form["grant_type"])
        access, refresh = token_hex(), token_hex()
        self.tokens, self.refresh_tokens = {access}, {refresh}
        return web.json_response(
            {"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600}
        )

    def _is_granted(self, form, headers):
        if form["grant_type"] == "authorization_code":
            digest = urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
            return self._challenges.pop(form["code"], None) == digest.decode().rstrip("=")
        if form["grant_type"] == "refresh_token":
            return form["refresh_token"] in self.refresh_tokens
        return headers.get("Authorization") == f"Basic {b64encode(b'desk:open-sesame').decode()}"

    async def _revoke(self, request):
        self.tokens, self.refresh_tokens = set(), set()
        return web.Response()
