"""The fake's routes by which the bot posts, edits and deletes messages."""

import asyncio
import json
import mimetypes
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from aiohttp import web

from botyard.channel import Button, Upload
from botyard.testing.discord.gateway import Gateway
from botyard.testing.discord.limits import UPLOAD_LIMIT, broken_limits, buttons_of, pings
from botyard.testing.discord.rest import BASE, Refusal, Rest, json_response, named_message
from botyard.testing.discord.world import BOT, Json, Kind, Permission, Room, user
from botyard.testing.platform import FakePlatform, Fault, Post


class Messages:
    def __init__(self, platform: FakePlatform, gateway: Gateway, rest: Rest) -> None:
        self._platform = platform
        self._gateway = gateway
        self._world = gateway.world
        self._rest = rest
        self._nonces: dict[str, Json] = {}
        platform.app.add_routes(
            [
                web.post(BASE + "/channels/{room}/messages", self._post),
                web.patch(BASE + "/channels/{room}/messages/{message}", self._edit),
                web.delete(BASE + "/channels/{room}/messages/{message}", self._delete),
            ]
        )

    async def _post(self, request: web.Request) -> web.Response:
        body, file = await _read(request)
        return await self._attempt(
            request, self._platform.faults, lambda: self._store(self._rest.room(request), body, file)
        )

    async def _edit(self, request: web.Request) -> web.Response:
        body = await request.json()
        return await self._attempt(request, self._platform.edit_faults, lambda: self._change(request, body))

    async def _delete(self, request: web.Request) -> web.Response:
        room = self._rest.room(request)
        message = named_message(room, request)
        if message["author"]["id"] != BOT:
            raise Refusal(403, 50013, "Missing Permissions")
        self._gateway.delete_message(room, message)
        self._platform.posts[:] = [post for post in self._platform.posts if post.id != message["id"]]
        return web.Response(status=204)

    async def _attempt(
        self, request: web.Request, faults: deque[Fault], act: Callable[[], Json]
    ) -> web.Response:
        match faults.popleft() if faults else None:
            case Fault("rate_limit", seconds):
                limited = {
                    "message": "Rate limited.",
                    "retry_after": seconds,
                    "global": self._rest.global_limits,
                }
                return json_response(limited, 429, {"Retry-After": str(seconds), "Via": "1.1 google"})
            case Fault("outage"):
                return web.Response(status=503, text="upstream connect error")
            case Fault("forbidden"):
                raise Refusal(403, 50013, "Missing Permissions")
            case Fault("drop_after"):
                act()
            case Fault("hang_after"):
                act()
                await asyncio.sleep(self._rest.hang_seconds)
            case None:
                return json_response(act())
        if request.transport:
            request.transport.close()
        return web.Response()

    def _store(self, room: Room, body: Json, file: Upload | None) -> Json:
        self._check_may_post(room, file)
        self._check_limits(body)
        nonce = body.get("nonce")
        first = self._nonces.get(str(nonce)) if body.get("enforce_nonce") else None
        if first and self._world.seconds_since(first["id"]) < self._rest.nonce_seconds:
            return first | {"nonce": nonce}
        text = body.get("content") or ""
        message = self._world.message(room, user(BOT), text)
        message["components"] = body.get("components") or []
        message["attachments"] = [self._rest.cdn.attach(file)] if file else []
        if nonce is not None:
            self._nonces[str(nonce)] = message
        self._gateway.add_message(room, message)
        post = Post(message["id"], room.place, text, _buttons(body), pings(body), file)
        self._platform.posts.append(post)
        self._platform.history.append(post)
        return message | {"nonce": nonce}

    def _change(self, request: web.Request, body: Json) -> Json:
        room = self._rest.room(request)
        old = named_message(room, request)
        if old["author"]["id"] != BOT:
            raise Refusal(403, 50005, "Cannot edit a message authored by another user")
        if room.archived:
            raise Refusal(400, 50083, "Thread is archived")
        new = old | {part: body[part] for part in ("content", "components") if part in body}
        self._check_limits(new)
        text = new["content"] or ""
        new |= {"content": text.strip(), "edited_timestamp": self._world.clock.now().isoformat()}
        self._gateway.change_message(room, new)
        posts = self._platform.posts
        for index, post in enumerate(posts):
            if post.id == old["id"]:
                # An edit does not inherit the `allowed_mentions` of its message.
                posts[index] = replace(post, text=text, buttons=_buttons(new), pings=pings(body))
                self._platform.history.append(posts[index])
        return new

    def _check_may_post(self, room: Room, file: Upload | None) -> None:
        self._rest.require(
            room, Permission.SEND_MESSAGES_IN_THREADS if room.parent else Permission.SEND_MESSAGES
        )
        if room.kind is Kind.FORUM:
            raise Refusal(400, 50008, "Cannot send messages in a non-text channel")
        if room.locked:
            raise Refusal(403, 160005, "Thread is locked")
        if room.person in self._world.departed:
            raise Refusal(403, 50007, "Cannot send messages to this user")
        if file:
            self._rest.require(room, Permission.ATTACH_FILES)
            if len(file.content) > UPLOAD_LIMIT:
                self._platform.violations.append("a file has more than 10 MiB")
                raise Refusal(413, 40005, "Request entity too large")

    def _check_limits(self, body: Json) -> None:
        if problem := next(broken_limits(body), None):
            raise self._rest.violation(problem)


async def _read(request: web.Request) -> tuple[Json, Upload | None]:
    if request.content_type != "multipart/form-data":
        return await request.json(), None
    form = await request.post()
    payload, file = form["payload_json"], form["files[0]"]
    assert isinstance(payload, str)
    assert isinstance(file, web.FileField)
    # Discord goes by the name, whatever type the bot declares.
    media_type = mimetypes.guess_type(file.filename)[0] or "application/octet-stream"
    with file.file:
        return json.loads(payload), Upload(file.filename, media_type, file.file.read())


def _buttons(body: Json) -> tuple[Button, ...]:
    return tuple(Button(button["label"], button["custom_id"]) for button in buttons_of(body))
