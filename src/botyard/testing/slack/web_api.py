"""The methods of Slack's Web API that a bot needs."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from math import ceil

from aiohttp import web

from botyard.common.clock import Clock
from botyard.testing.platform import FakePlatform, Fault
from botyard.testing.slack.chat import Chat
from botyard.testing.slack.courier import Courier
from botyard.testing.slack.files import Files
from botyard.testing.slack.limits import PER_MINUTE
from botyard.testing.slack.workspace import (
    APP,
    APP_TOKEN,
    BOT,
    BOT_TOKEN,
    BOT_USER,
    OTHER_APPS_TOKEN,
    TEAM,
    Json,
    Refusal,
    Workspace,
    number_of,
    numbered,
)

_POSTS = ("chat.postMessage", "chat.startStream", "files.completeUploadExternal")
_EDITS = ("chat.update", "chat.appendStream", "chat.stopStream")
_SCOPES = (
    "app_mentions:read assistant:write channels:history chat:write commands files:read files:write "
    "groups:history im:history im:write mpim:history users:read"
)


class WebApi:
    def __init__(
        self, platform: FakePlatform, workspace: Workspace, courier: Courier, chat: Chat, files: Files
    ) -> None:
        self.calls: list[str] = []
        """The method of each request so far."""
        self.errors: dict[str, str] = {}
        """For a method, the error code with which its next call is answered."""
        self.held: dict[str, asyncio.Event] = {}
        """For a method, an event that its calls wait for."""
        self.missing_scopes: set[str] = set()
        self.page_size = 200
        self.clock: Clock | None = None
        """With one, each method's allowance for a minute is enforced."""
        self._allowed: defaultdict[str, list[datetime]] = defaultdict(list)
        self._platform = platform
        self._workspace = workspace
        self._courier = courier
        self._methods: dict[str, tuple[Callable[[Json], Json], str]] = {
            "agents.sessions.setStatus": (self._set_status, "chat:write"),
            "apps.connections.open": (self._open_socket, "connections:write"),
            "auth.test": (self._identify, ""),
            "bots.info": (lambda _: {"bot": {"id": BOT, "app_id": APP}}, "users:read"),
            "chat.appendStream": (chat.append_stream, "chat:write"),
            "chat.delete": (chat.delete, "chat:write"),
            "chat.postMessage": (chat.post, "chat:write"),
            "chat.startStream": (chat.start_stream, "chat:write"),
            "chat.stopStream": (chat.stop_stream, "chat:write"),
            "chat.update": (chat.update, "chat:write"),
            "conversations.history": (self._history, ""),
            "conversations.open": (self._open_direct_chat, "im:write"),
            "conversations.replies": (self._replies, ""),
            "files.completeUploadExternal": (files.complete_upload, "files:write"),
            "files.getUploadURLExternal": (files.begin_upload, "files:write"),
            "files.info": (files.info, "files:read"),
            "users.info": (self._user, "users:read"),
        }

    def grant(self, scopes: list[str]) -> None:
        self.missing_scopes = set(_SCOPES.split()) - set(scopes)

    async def serve(self, request: web.Request) -> web.Response:
        method = request.match_info["method"]
        try:
            arguments = await _arguments(request)
        except ConnectionError:  # The bot was killed in the middle of its request.
            return web.Response(status=400)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ") or arguments.get("token")
        self.calls.append(method)
        if method in self.held:
            await self.held[method].wait()
        fault = self._next_fault(method)
        kind = fault and fault.kind
        if kind == "outage":
            return web.Response(status=503, text="Service Unavailable")
        if kind in ("rate_limit", "forbidden"):
            self.errors[method] = "ratelimited" if kind == "rate_limit" else "is_archived"
        answer = {} if kind == "drop_before" else self._answer(method, token, arguments)
        if kind == "hang_after":
            await asyncio.Event().wait()
        if kind in ("drop_before", "drop_after") and request.transport:
            request.transport.abort()
        if answer.get("error") == "ratelimited":
            wait = fault.retry_after if fault else 1
            return web.json_response(answer, status=429, headers={"Retry-After": str(wait)})
        scopes = ",".join(scope for scope in _SCOPES.split() if scope not in self.missing_scopes)
        return web.json_response(answer, headers={"x-oauth-scopes": scopes})

    def _next_fault(self, method: str) -> Fault | None:
        for methods, faults in (_POSTS, self._platform.faults), (_EDITS, self._platform.edit_faults):
            if method in methods and faults:
                return faults.popleft()
        if self.clock and method in PER_MINUTE:
            minute_ago = self.clock.now() - timedelta(minutes=1)
            recent = [moment for moment in self._allowed[method] if moment > minute_ago]
            if len(recent) >= PER_MINUTE[method]:
                return Fault("rate_limit", ceil((recent[0] - minute_ago).total_seconds()))
            self._allowed[method] = [*recent, self.clock.now()]
        return None

    def _answer(self, method: str, token: str | None, arguments: Json) -> Json:
        try:
            if method not in self._methods:
                raise Refusal("unknown_method")
            if method in self.errors:
                raise Refusal(self.errors.pop(method))
            if token not in (BOT_TOKEN, APP_TOKEN, OTHER_APPS_TOKEN):
                raise Refusal("invalid_auth")
            if (token == BOT_TOKEN) == (method == "apps.connections.open"):
                raise Refusal("not_allowed_token_type")
            handle, scope = self._methods[method]
            self._require(scope)
            return {"ok": True, **handle(arguments)}
        except Refusal as refusal:
            if refusal.violation:
                self._platform.violations.append(refusal.violation)
            return refusal.answer

    def _identify(self, _: Json) -> Json:
        team = {"team": "Fake", "team_id": TEAM, "url": "https://fake.slack.test/"}
        return {**team, "user": "bot", "user_id": BOT_USER, "bot_id": BOT}

    def _open_socket(self, _: Json) -> Json:
        return {"url": f"{self._platform.url.replace('http', 'ws', 1)}/link?ticket={self._courier.ticket()}"}

    def _user(self, arguments: Json) -> Json:
        person = self._person(arguments["user"])
        name = f"Person {person}"
        user = {"id": arguments["user"], "name": f"person{person}", "real_name": name}
        profile = {"display_name": "", "real_name": name}
        return {"user": {**user, "team_id": self._workspace.team_of(person), "profile": profile}}

    def _open_direct_chat(self, arguments: Json) -> Json:
        return {"channel": {"id": numbered("D", self._person(arguments["users"]))}}

    def _set_status(self, arguments: Json) -> Json:
        place = self._workspace.place(arguments["channel_id"], arguments.get("thread_ts", ""))
        if not place.thread or arguments["status"] not in ("active", "processing", "suspended", "closed"):
            raise Refusal("invalid_arguments", "a status needs a thread and one of the four values")
        if arguments["status"] == "processing":
            self._platform.typing.append(place)
        return {}

    def _history(self, arguments: Json) -> Json:
        place = self._workspace.place(arguments["channel"])
        return self._page(arguments, [], self._workspace.top_level(place.room)[::-1])

    def _replies(self, arguments: Json) -> Json:
        place = self._workspace.place(arguments["channel"], arguments["ts"])
        root = self._workspace.messages[place.room][place.thread]
        return self._page(arguments, [root], self._workspace.replies(place.room, place.thread))

    def _page(self, arguments: Json, heading: list[Json], messages: list[Json]) -> Json:
        self._require("im:history" if arguments["channel"].startswith("D") else "channels:history")
        oldest, latest = float(arguments.get("oldest", 0)), float(arguments.get("latest", "inf"))
        messages = [message for message in messages if oldest < float(message["ts"]) < latest]
        start = int(arguments.get("cursor", 0))
        end = start + min(int(arguments.get("limit", 100)), self.page_size)
        page = heading + messages[start:end]
        if arguments.get("include_all_metadata") not in (True, "1", "true"):
            page = [{name: value for name, value in each.items() if name != "metadata"} for each in page]
        more = end < len(messages)
        return {"messages": page, "has_more": more, "response_metadata": {"next_cursor": str(end) * more}}

    def _person(self, user: str) -> int:
        if (person := number_of(user, "U")) is None:
            raise Refusal("user_not_found")
        return person

    def _require(self, scope: str) -> None:
        if scope in self.missing_scopes:
            raise Refusal("missing_scope", needed=scope)


async def _arguments(request: web.Request) -> Json:
    if request.content_type == "application/json" and request.can_read_body:
        return {**request.query, **await request.json()}
    form: Json = {**request.query, **await request.post()}
    return form | {name: json.loads(form[name]) for name in ("blocks", "files", "metadata") if name in form}
