"""The fake's REST API."""

import asyncio
import json
from collections import deque

from aiohttp import web
from aiohttp.typedefs import Handler

from botyard.channel import Button
from botyard.testing.discord.gateway import Gateway, address
from botyard.testing.discord.limits import broken_limits, buttons_of, pings
from botyard.testing.discord.world import BOT, PEOPLE, TOKEN, Json, Kind, Permission, Room, numbered, user
from botyard.testing.platform import FakePlatform, Fault, Post

BASE = "/api/v10"
INTERACTION_SECONDS = 3


class Refusal(Exception):
    def __init__(self, status: int, code: int, message: str) -> None:
        self.response = _json({"code": code, "message": message}, status)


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
        self.interactions: dict[str, bool] = {}
        """Each press by id, and whether the bot has answered it."""
        self._platform = platform
        self._gateway = gateway
        self._world = gateway.world
        self._nonces: dict[str, Json] = {}
        platform.app.middlewares.append(self._guard)
        platform.app.add_routes(
            [
                web.get(BASE + "/users/@me", self._me),
                web.get(BASE + "/oauth2/applications/@me", self._application),
                web.get(BASE + "/gateway/bot", self._gateway_address),
                web.post(BASE + "/users/@me/channels", self._open_direct_chat),
                web.get(BASE + "/guilds/{server}/members/{person}", self._member),
                web.get(BASE + "/channels/{room}", self._channel),
                web.post(BASE + "/channels/{room}/typing", self._typing),
                web.get(BASE + "/channels/{room}/messages", self._history),
                web.post(BASE + "/channels/{room}/messages", self._post),
                web.get(BASE + "/channels/{room}/messages/{message}", self._message),
                web.post(BASE + "/channels/{room}/messages/{message}/threads", self._start_thread),
                web.post(BASE + "/interactions/{interaction}/{token}/callback", self._callback),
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
        return _json(user(BOT))

    async def _application(self, request: web.Request) -> web.Response:
        return _json(self._world.application())

    async def _gateway_address(self, request: web.Request) -> web.Response:
        left = 1_000 - self._gateway.identifies
        limit = {"total": 1_000, "remaining": left, "reset_after": 86_400_000, "max_concurrency": 1}
        return _json({"url": address(request), "shards": 1, "session_start_limit": limit})

    async def _open_direct_chat(self, request: web.Request) -> web.Response:
        person = str((await request.json())["recipient_id"])
        if not numbered(person, PEOPLE):
            raise Refusal(400, 50033, "Invalid Recipient(s)")
        return _json(self._world.direct_chat(person).json())

    async def _member(self, request: web.Request) -> web.Response:
        person = request.match_info["person"]
        if person in self._world.departed or not numbered(person, PEOPLE):
            raise Refusal(404, 10007, "Unknown Member")
        return _json(self._world.member(person) | {"user": user(person)})

    async def _channel(self, request: web.Request) -> web.Response:
        return _json(self._room(request).json())

    async def _typing(self, request: web.Request) -> web.Response:
        self._platform.typing.append(self._room(request).place)
        return web.Response(status=204)

    async def _history(self, request: web.Request) -> web.Response:
        if self.history_faults:
            raise Refusal(self.history_faults.popleft(), 0, "History is unavailable")
        room, limit = self._room(request), int(request.query.get("limit", 50))
        if not 1 <= limit <= 100:
            raise self._violation("history takes a limit of 1 to 100")
        if not self._may(room, Permission.READ_MESSAGE_HISTORY):
            return _json([])
        if "after" in request.query:
            page = [old for old in room.messages if int(old["id"]) > int(request.query["after"])][:limit]
        else:
            before = int(request.query.get("before", 1 << 64))
            page = [old for old in room.messages if int(old["id"]) < before][-limit:]
        return _json([room.shown(old, content=self._world.message_content) for old in reversed(page)])

    async def _message(self, request: web.Request) -> web.Response:
        room = self._room(request)
        self._require(room, Permission.READ_MESSAGE_HISTORY)
        return _json(room.shown(_named_message(room, request), content=self._world.message_content))

    async def _start_thread(self, request: web.Request) -> web.Response:
        name, room = (await request.json())["name"], self._room(request)
        if room.kind is not Kind.TEXT:
            raise Refusal(400, 50024, "Cannot execute action on this channel type")
        self._require(room, Permission.CREATE_PUBLIC_THREADS)
        starter = _named_message(room, request)
        if not 1 <= len(name) <= 100:
            raise self._violation("a thread's name takes 1 to 100 characters")
        if starter["id"] in self._world.rooms:
            raise Refusal(400, 160004, "A thread has already been created for this message")
        return _json(self._gateway.start_thread(room, starter, name).json(), 201)

    async def _post(self, request: web.Request) -> web.Response:
        body = await request.json()
        match self._platform.faults.popleft() if self._platform.faults else None:
            case Fault("rate_limit", seconds):
                limited = {"message": "Rate limited.", "retry_after": seconds, "global": self.global_limits}
                return _json(limited, 429, {"Retry-After": str(seconds), "Via": "1.1 google"})
            case Fault("outage"):
                return web.Response(status=503, text="upstream connect error")
            case Fault("forbidden"):
                raise Refusal(403, 50013, "Missing Permissions")
            case Fault("drop_after"):
                self._store(self._room(request), body)
            case Fault("hang_after"):
                self._store(self._room(request), body)
                await asyncio.sleep(self.hang_seconds)
            case None:
                return _json(self._store(self._room(request), body))
        if request.transport:
            request.transport.close()
        return web.Response()

    def _store(self, room: Room, body: Json) -> Json:
        self._require(room, Permission.SEND_MESSAGES_IN_THREADS if room.parent else Permission.SEND_MESSAGES)
        if room.kind is Kind.FORUM:
            raise Refusal(400, 50008, "Cannot send messages in a non-text channel")
        if room.locked:
            raise Refusal(403, 160005, "Thread is locked")
        if room.person in self._world.departed:
            raise Refusal(403, 50007, "Cannot send messages to this user")
        if problem := next(broken_limits(body), None):
            raise self._violation(problem)
        nonce = body.get("nonce")
        first = self._nonces.get(str(nonce)) if body.get("enforce_nonce") else None
        if first and self._world.seconds_since(first["id"]) < self.nonce_seconds:
            return first | {"nonce": nonce}
        text = body.get("content") or ""
        message = self._world.message(room, user(BOT), text)
        message["components"] = body.get("components") or []
        if nonce is not None:
            self._nonces[str(nonce)] = message
        self._gateway.add_message(room, message)
        buttons = tuple(Button(button["label"], button["custom_id"]) for button in buttons_of(body))
        self._platform.posts.append(Post(message["id"], room.place, text, buttons, pings(body)))
        return message | {"nonce": nonce}

    async def _callback(self, request: web.Request) -> web.Response:
        id = request.match_info["interaction"]
        if self.interactions.get(id):
            raise Refusal(400, 40060, "Interaction has already been acknowledged.")
        if id not in self.interactions or self._world.seconds_since(id) > INTERACTION_SECONDS:
            raise Refusal(404, 10062, "Unknown interaction")
        self.interactions[id] = True
        return _json({"interaction": {"id": id, "type": 3}})

    def _room(self, request: web.Request) -> Room:
        room = self._gateway.room(request.match_info["room"])
        if room is None:
            raise Refusal(404, 10003, "Unknown Channel")
        if not self._may(room, Permission.VIEW_CHANNEL):
            raise Refusal(403, 50001, "Missing Access")
        return room

    def _may(self, room: Room, permission: Permission) -> bool:
        return room.kind is Kind.DIRECT or permission in self._world.permissions

    def _require(self, room: Room, permission: Permission) -> None:
        if not self._may(room, permission):
            raise Refusal(403, 50013, "Missing Permissions")

    def _violation(self, problem: str) -> Refusal:
        self._platform.violations.append(problem)
        return Refusal(400, 50035, f"Invalid Form Body: {problem}")


def _named_message(room: Room, request: web.Request) -> Json:
    message = room.find(request.match_info["message"])
    if message is None:
        raise Refusal(404, 10008, "Unknown Message")
    return message


def _json(data: object, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    # Given bytes, aiohttp adds no charset to the content type, which discord.py compares exactly.
    body = json.dumps(data).encode()
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")
