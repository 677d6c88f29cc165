"""As much of a homeserver as the adapter uses."""

import asyncio
from collections.abc import Sequence
from typing import Any

from aiohttp import web

from botyard.channel import Place, Upload
from botyard.testing.platform import FakePlatform, Post, Said

BOT, TOKEN = "@desk:example.org", "fake-matrix-token"
LARGEST_EVENT = 65_536
_REFUSALS = {"rate_limit": 429, "outage": 503, "forbidden": 403}


class FakeMatrix(FakePlatform):
    channel = "matrix"

    def __init__(self) -> None:
        super().__init__()
        self._timeline: list[dict[str, Any]] = []
        self._grown = asyncio.Event()
        self._transactions: dict[str, str] = {}
        self.app.router.add_get("/_matrix/client/v3/account/whoami", self._whoami)
        self.app.router.add_get("/_matrix/client/v3/sync", self._sync)
        self.app.router.add_get("/_matrix/client/v3/rooms/{room}/joined_members", self._members)
        self.app.router.add_put("/_matrix/client/v3/rooms/{room}/send/m.room.message/{txn}", self._send)

    def settings(self, *, bad_token: bool = False) -> dict[str, Any]:
        return {"homeserver": self.url, "token": "a-revoked-token" if bad_token else TOKEN}

    def person_id(self, person: int) -> str:
        return f"@person{person}:example.org"

    def room_id(self, room: int) -> str:
        return f"!room{room}:example.org"

    async def say(
        self,
        text: str,
        *,
        person: int = 1,
        room: int | None = None,
        place: Place | None = None,
        mention: bool = True,
        reply_to: Post | Said | None = None,
        from_bot: bool = False,
        photo: bool = False,
        files: Sequence[Upload] = (),
    ) -> Said:
        place = place or Place(self.room_id(room) if room else f"!direct{person}:example.org")
        is_shared = place.room.startswith("!room")
        content: dict[str, Any] = {"msgtype": "m.notice" if from_bot else "m.text", "body": text}
        if is_shared and mention:
            content |= {"body": f"Desk: {text}", "m.mentions": {"user_ids": [BOT]}}
        if place.thread:
            content["m.relates_to"] = {"rel_type": "m.thread", "event_id": place.thread}
        event_id = self._add(place.room, self.person_id(person), content)
        return Said(event_id, Place(place.room, place.thread or (event_id if is_shared else "")))

    async def open_thread(self, room: int) -> Place:
        return (await self.say("A new subject", room=room, mention=False)).place

    async def press(self, post: Post, label: str, *, person: int = 1) -> None:
        await self.say(label, person=person, place=post.place)

    async def redeliver(self, said: Said) -> None:
        self._timeline.append(next(each for each in self._timeline if each["event_id"] == said.id))
        self._grown.set()

    def _add(self, room: str, sender: str, content: dict[str, Any]) -> str:
        event_id = f"$event{len(self._timeline)}"
        self._timeline.append({"event_id": event_id, "room_id": room, "sender": sender, "content": content})
        self._grown.set()
        return event_id

    async def _whoami(self, request: web.Request) -> web.Response:
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.json_response({"errcode": "M_UNKNOWN_TOKEN"}, status=401)
        return web.json_response({"user_id": BOT})

    async def _sync(self, request: web.Request) -> web.Response:
        since = int(request.query.get("since", 0))
        while "timeout" in request.query and since == len(self._timeline):
            self._grown.clear()
            await self._grown.wait()
        rooms: dict[str, Any] = {}
        for event in self._timeline[since:]:
            rooms.setdefault(event["room_id"], {"timeline": {"events": []}})["timeline"]["events"] += [event]
        return web.json_response({"next_batch": str(len(self._timeline)), "rooms": {"join": rooms}})

    async def _members(self, request: web.Request) -> web.Response:
        room = request.match_info["room"]
        people = [each for each in range(1, 4) if room.startswith(("!room", f"!direct{each}:"))]
        joined = {self.person_id(each): {"display_name": f"Person {each}"} for each in people}
        return web.json_response({"joined": joined | {BOT: {"display_name": "Desk"}}})

    async def _send(self, request: web.Request) -> web.Response:
        fault = self.faults.popleft() if self.faults else None
        kind, transaction = fault.kind if fault else "", request.match_info["txn"]
        if fault and kind in _REFUSALS:
            return web.Response(status=_REFUSALS[kind], headers={"Retry-After": str(fault.retry_after)})
        if len(await request.read()) > LARGEST_EVENT:
            self.violations.append("The event is too large.")
        if kind != "drop_before" and transaction not in self._transactions:
            self._transactions[transaction] = self._post(request.match_info["room"], await request.json())
        if kind == "hang_after":
            await asyncio.Future()
        if kind and request.transport:
            request.transport.abort()
        return web.json_response({"event_id": self._transactions.get(transaction)})

    def _post(self, room: str, content: dict[str, Any]) -> str:
        place = Place(room, content.get("m.relates_to", {}).get("event_id", ""))
        # Without `m.mentions`, a name in the body notifies.
        pings = any(content["m.mentions"].values()) if "m.mentions" in content else "@" in content["body"]
        self.posts.append(Post(self._add(room, BOT, content), place, content["body"], pings=pings))
        self.history.append(self.posts[-1])
        return self.posts[-1].id
