"""The methods of Slack's Web API that a bot needs."""

import asyncio
import json
from collections.abc import Callable

from aiohttp import web

from botyard.channel import Place
from botyard.testing.platform import FakePlatform
from botyard.testing.slack.courier import Courier
from botyard.testing.slack.limits import as_post, broken_limits, kept_fields
from botyard.testing.slack.workspace import (
    APP,
    APP_TOKEN,
    BOT,
    BOT_TOKEN,
    BOT_USER,
    TEAM,
    Json,
    Workspace,
    number_of,
    numbered,
)

_POST = "chat.postMessage"


class Refusal(Exception):
    def __init__(self, code: str, **details: str) -> None:
        self.answer = {"ok": False, "error": code, **details}


class WebApi:
    def __init__(
        self,
        platform: FakePlatform,
        workspace: Workspace,
        courier: Courier,
        echo: Callable[[str, Json], None],
    ) -> None:
        self.calls: list[str] = []
        """The method of each request so far."""
        self.errors: dict[str, str] = {}
        """For a method, the error code with which its next call is answered."""
        self.held: dict[str, asyncio.Event] = {}
        """For a method, an event that its calls wait for."""
        self.missing_scopes: set[str] = set()
        self.page_size = 200
        self._platform = platform
        self._workspace = workspace
        self._courier = courier
        self._echo = echo
        self._methods: dict[str, Callable[[Json], Json]] = {
            "agents.sessions.setStatus": self._set_status,
            "apps.connections.open": self._open_socket,
            "auth.test": self._identify,
            _POST: self._post,
            "conversations.history": self._history,
            "conversations.open": self._open_direct_chat,
            "conversations.replies": self._replies,
            "users.info": self._user,
        }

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
        fault = self._platform.faults.popleft() if method == _POST and self._platform.faults else None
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
        return web.json_response(answer)

    def _answer(self, method: str, token: str | None, arguments: Json) -> Json:
        try:
            if method not in self._methods:
                raise Refusal("unknown_method")
            if method in self.errors:
                raise Refusal(self.errors.pop(method))
            if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
                raise Refusal("not_allowed_token_type" if token in (APP_TOKEN, BOT_TOKEN) else "invalid_auth")
            return {"ok": True, **self._methods[method](arguments)}
        except Refusal as refusal:
            return refusal.answer

    def _identify(self, _: Json) -> Json:
        return {"team": "Fake", "team_id": TEAM, "user": "bot", "user_id": BOT_USER, "bot_id": BOT}

    def _open_socket(self, _: Json) -> Json:
        return {"url": f"{self._platform.url.replace('http', 'ws', 1)}/link?ticket={self._courier.ticket()}"}

    def _user(self, arguments: Json) -> Json:
        self._require("users:read")
        person = self._person(arguments["user"])
        name = f"Person {person}"
        user = {"id": arguments["user"], "name": f"person{person}", "real_name": name}
        profile = {"display_name": "", "real_name": name}
        return {"user": {**user, "team_id": self._workspace.team_of(person), "profile": profile}}

    def _open_direct_chat(self, arguments: Json) -> Json:
        self._require("im:write")
        return {"channel": {"id": numbered("D", self._person(arguments["users"]))}}

    def _post(self, arguments: Json) -> Json:
        self._require("chat:write")
        place = self._place(arguments["channel"], arguments.get("thread_ts", ""))
        for code, why in broken_limits(arguments):
            raise self._violation(code, why)
        author = {"user": BOT_USER, "bot_id": BOT, "app_id": APP, "team": TEAM}
        message = self._workspace.add(place.room, place.thread, author | kept_fields(arguments))
        self._platform.posts.append(as_post(message["ts"], place, arguments))
        self._echo(place.room, message)
        return {"channel": place.room, "ts": message["ts"], "message": message}

    def _set_status(self, arguments: Json) -> Json:
        place = self._place(arguments["channel_id"], arguments.get("thread_ts", ""))
        if not place.thread or arguments["status"] not in ("active", "processing", "suspended", "closed"):
            raise self._violation("invalid_arguments", "a status needs a thread and one of the four values")
        if arguments["status"] == "processing":
            self._platform.typing.append(place)
        return {}

    def _history(self, arguments: Json) -> Json:
        place = self._place(arguments["channel"], "")
        return self._page(arguments, [], self._workspace.top_level(place.room)[::-1])

    def _replies(self, arguments: Json) -> Json:
        place = self._place(arguments["channel"], arguments["ts"])
        root = self._workspace.messages[place.room][place.thread]
        return self._page(arguments, [root], self._workspace.replies(place.room, place.thread))

    def _page(self, arguments: Json, heading: list[Json], messages: list[Json]) -> Json:
        self._require("im:history" if arguments["channel"].startswith("D") else "channels:history")
        messages = [message for message in messages if message["ts"] > arguments.get("oldest", "")]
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

    def _place(self, room: str, thread: str) -> Place:
        if number_of(room, "CD") is None:
            raise Refusal("channel_not_found")
        if thread and not any(root["ts"] == thread for root in self._workspace.top_level(room)):
            raise self._violation("thread_not_found", f"{thread!r} is not the ts of a thread's root")
        return Place(room, thread)

    def _require(self, scope: str) -> None:
        if scope in self.missing_scopes:
            raise Refusal("missing_scope", needed=scope)

    def _violation(self, code: str, why: str) -> Refusal:
        self._platform.violations.append(f"{code}: {why}")
        return Refusal(code)


async def _arguments(request: web.Request) -> Json:
    if request.content_type == "application/json" and request.can_read_body:
        return {**request.query, **await request.json()}
    form: Json = {**request.query, **await request.post()}
    return form | {name: json.loads(form[name]) for name in ("blocks", "metadata") if name in form}
