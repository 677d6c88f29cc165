"""The fake's REST API: who may call it, what it lets a bot read, and what its other routes share."""

import json
from collections import deque

from aiohttp import web
from aiohttp.typedefs import Handler

from botyard.testing.discord.cdn import Cdn
from botyard.testing.discord.gateway import Gateway, address
from botyard.testing.discord.world import (
    BOT,
    PEOPLE,
    SERVER,
    TOKEN,
    Json,
    Kind,
    Permission,
    Room,
    numbered,
    user,
)
from botyard.testing.platform import FakePlatform

BASE = "/api/v10"


class Refusal(Exception):
    def __init__(self, status: int, code: int, message: str) -> None:
        self.response = json_response({"code": code, "message": message}, status)


class Rest:
    def __init__(self, platform: FakePlatform, gateway: Gateway) -> None:
        self.requests: list[str] = []
        """The method and path of each, such as `GET /channels/1/messages`."""
        self.nonce_seconds: float = 180
        self.hang_seconds: float = 2
        """How long `hang_after` keeps silent before the connection is cut."""
        self.global_limits = False
        """Whether a `rate_limit` fault applies to every route."""
        self.history_faults: deque[int] = deque()
        """Append an HTTP status to this. Each request for history takes one."""
        self.cdn = Cdn(platform, gateway.world)
        self._platform = platform
        self._gateway = gateway
        self._world = gateway.world
        platform.app.middlewares.append(self._guard)
        platform.app.add_routes(
            [
                web.get(BASE + "/users/@me", self._me),
                web.get(BASE + "/oauth2/applications/@me", self._application),
                web.get(BASE + "/gateway/bot", self._gateway_address),
                web.get(BASE + "/users/@me/guilds", self._servers),
                web.post(BASE + "/users/@me/channels", self._open_direct_chat),
                web.get(BASE + "/guilds/{server}/members/{person}", self._member),
                web.get(BASE + "/channels/{room}", self._channel),
                web.post(BASE + "/channels/{room}/typing", self._typing),
                web.get(BASE + "/channels/{room}/messages", self._history),
                web.get(BASE + "/channels/{room}/messages/{message}", self._message),
                web.post(BASE + "/channels/{room}/messages/{message}/threads", self._start_thread),
            ]
        )

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if request.path.startswith(BASE):
                self.requests.append(f"{request.method} {request.path.removeprefix(BASE)}")
                signed = request.headers.get("Authorization") == f"Bot {TOKEN}"
                if not signed and "interaction" not in request.match_info:
                    raise Refusal(401, 0, "401: Unauthorized")
            return await handler(request)
        except Refusal as refusal:
            return refusal.response

    async def _me(self, request: web.Request) -> web.Response:
        return json_response(user(BOT))

    async def _application(self, request: web.Request) -> web.Response:
        return json_response(self._world.application())

    async def _gateway_address(self, request: web.Request) -> web.Response:
        left = 1_000 - self._gateway.identifies
        limit = {"total": 1_000, "remaining": left, "reset_after": 86_400_000, "max_concurrency": 1}
        return json_response({"url": address(request), "shards": 1, "session_start_limit": limit})

    async def _servers(self, request: web.Request) -> web.Response:
        server = {"id": SERVER, "name": "Server", "permissions": str(self._world.permissions.value)}
        return json_response([server] if self._world.invited else [])

    async def _open_direct_chat(self, request: web.Request) -> web.Response:
        person = str((await request.json())["recipient_id"])
        if not numbered(person, PEOPLE):
            raise Refusal(400, 50033, "Invalid Recipient(s)")
        return json_response(self._world.direct_chat(person).json())

    async def _member(self, request: web.Request) -> web.Response:
        person = request.match_info["person"]
        if person in self._world.departed or not numbered(person, PEOPLE):
            raise Refusal(404, 10007, "Unknown Member")
        return json_response(self._world.member(person) | {"user": user(person)})

    async def _channel(self, request: web.Request) -> web.Response:
        return json_response(self.room(request).json())

    async def _typing(self, request: web.Request) -> web.Response:
        self._platform.typing.append(self.room(request).place)
        return web.Response(status=204)

    async def _history(self, request: web.Request) -> web.Response:
        if self.history_faults:
            raise Refusal(self.history_faults.popleft(), 0, "History is unavailable")
        room, limit = self.room(request), int(request.query.get("limit", 50))
        if not 1 <= limit <= 100:
            raise self.violation("history takes a limit of 1 to 100")
        if not self._may(room, Permission.READ_MESSAGE_HISTORY):
            return json_response([])
        if "after" in request.query:
            page = [old for old in room.messages if int(old["id"]) > int(request.query["after"])][:limit]
        else:
            before = int(request.query.get("before", 1 << 64))
            page = [old for old in room.messages if int(old["id"]) < before][-limit:]
        self.cdn.renew_links()
        return json_response([room.shown(old, content=self._world.message_content) for old in reversed(page)])

    async def _message(self, request: web.Request) -> web.Response:
        room = self.room(request)
        if not self._may(room, Permission.READ_MESSAGE_HISTORY):
            raise Refusal(403, 50001, "Missing Access")
        self.cdn.renew_links()
        return json_response(room.shown(named_message(room, request), content=self._world.message_content))

    async def _start_thread(self, request: web.Request) -> web.Response:
        name, room = (await request.json())["name"], self.room(request)
        if room.kind is not Kind.TEXT:
            raise Refusal(400, 50024, "Cannot execute action on this channel type")
        self.require(room, Permission.CREATE_PUBLIC_THREADS)
        starter = named_message(room, request)
        if not 1 <= len(name) <= 100:
            raise self.violation("a thread's name takes 1 to 100 characters")
        if starter["id"] in self._world.rooms:
            raise Refusal(400, 160004, "A thread has already been created for this message")
        return json_response(self._gateway.start_thread(room, starter, name).json(), 201)

    def room(self, request: web.Request) -> Room:
        room = self._gateway.room(request.match_info["room"])
        if room is None:
            raise Refusal(404, 10003, "Unknown Channel")
        if not self._may(room, Permission.VIEW_CHANNEL):
            raise Refusal(403, 50001, "Missing Access")
        return room

    def _may(self, room: Room, permission: Permission) -> bool:
        return room.kind is Kind.DIRECT or permission in self._world.permissions

    def require(self, room: Room, permission: Permission) -> None:
        if not self._may(room, permission):
            raise Refusal(403, 50013, "Missing Permissions")

    def violation(self, problem: str) -> Refusal:
        self._platform.violations.append(problem)
        return Refusal(400, 50035, f"Invalid Form Body: {problem}")


def named_message(room: Room, request: web.Request) -> Json:
    message = room.find(request.match_info["message"])
    if message is None:
        raise Refusal(404, 10008, "Unknown Message")
    return message


def json_response(data: object, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    # Given bytes, aiohttp adds no charset to the content type, which discord.py compares exactly.
    body = json.dumps(data).encode()
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")
