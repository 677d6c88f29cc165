"""The fake's WebSocket: sessions, and the events that they are sent."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import Any
from uuid import uuid4

from aiohttp import WSMsgType, web

from botyard.testing.discord.world import (
    BOT,
    ROOMS,
    SERVER,
    TOKEN,
    Json,
    Kind,
    MessageType,
    Room,
    World,
    numbered,
    reference_to,
    user,
)


class Op(IntEnum):
    DISPATCH = 0
    HEARTBEAT = 1
    IDENTIFY = 2
    RESUME = 6
    INVALID_SESSION = 9
    HELLO = 10
    HEARTBEAT_ACK = 11


class Intent(IntFlag):
    GUILDS = 1 << 0
    GUILD_MEMBERS = 1 << 1
    GUILD_PRESENCES = 1 << 8
    GUILD_MESSAGES = 1 << 9
    DIRECT_MESSAGES = 1 << 12
    MESSAGE_CONTENT = 1 << 15


@dataclass
class Session:
    intents: Intent
    events: list[Json] = field(default_factory=list)
    """All of them, so that a resume can replay any."""
    outbox: asyncio.Queue[Json] | None = None
    """That of its socket, while it has one."""

    def dispatch(self, name: str, data: Json) -> None:
        self.events.append({"op": Op.DISPATCH, "t": name, "s": len(self.events) + 1, "d": data})
        if self.outbox:
            self.outbox.put_nowait(self.events[-1])


class Gateway:
    """Changes the world, and tells each session what its intents entitle it to."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.sessions: dict[str, Session] = {}
        self.identifies = 0
        self.reachable = True
        """While false, the handshake gets a 503."""
        self._server_available = True
        self._sockets: dict[web.WebSocketResponse, asyncio.Queue[Json]] = {}

    async def disconnect(self, code: int = 4000) -> None:
        """Close every socket. The default code invites a resume; 4004 and 4010 to 4014 are final."""
        for session in self.sessions.values():
            session.outbox = None
        for socket in list(self._sockets):
            await socket.close(code=code)

    def invalidate(self) -> None:
        """End every session, so that what happens before the next IDENTIFY is only in history."""
        self.sessions.clear()
        for outbox in self._sockets.values():
            outbox.put_nowait({"op": Op.INVALID_SESSION, "d": False})

    def set_server_available(self, available: bool) -> None:
        """Begin or end an outage of the server, during which its events are not sent."""
        self._server_available = available
        if available:
            self.dispatch("GUILD_CREATE", self.world.server(), Intent.GUILDS)
        else:
            self.dispatch("GUILD_DELETE", {"id": SERVER, "unavailable": True}, Intent.GUILDS)

    def dispatch(self, name: str, data: Json, needs: Intent | None = None) -> None:
        for session in self._audience(data, needs):
            session.dispatch(name, data)

    def room(self, id: str) -> Room | None:
        """A numbered room comes into being when it is first used."""
        if id not in self.world.rooms and numbered(id, ROOMS):
            self.add_room(Room(id, Kind.TEXT, f"room-{int(id) - ROOMS}"))
        return self.world.rooms.get(id)

    def add_room(self, room: Room) -> Room:
        self.world.rooms[room.id] = room
        self.dispatch("THREAD_CREATE" if room.parent else "CHANNEL_CREATE", room.json(), Intent.GUILDS)
        return room

    def start_thread(self, parent: Room, starter: Json, name: str) -> Room:
        thread = self.add_room(Room(starter["id"], Kind.THREAD, name, parent.id))
        marker = self.world.message(thread, starter["author"], "") | {"type": MessageType.THREAD_STARTER}
        self.add_message(thread, marker | reference_to(starter))
        return thread

    def add_message(self, room: Room, message: Json) -> None:
        if room.archived:
            room.archived = False
            self.dispatch("THREAD_UPDATE", room.json(), Intent.GUILDS)
        room.messages.append(message)
        self.deliver(room, message)

    def change_message(self, room: Room, message: Json) -> None:
        room.messages[:] = [message if old["id"] == message["id"] else old for old in room.messages]
        self.deliver(room, message, "MESSAGE_UPDATE")

    def delete_message(self, room: Room, message: Json) -> None:
        room.messages.remove(message)
        self.deliver(room, message, "MESSAGE_DELETE")

    def deliver(self, room: Room, message: Json, event: str = "MESSAGE_CREATE") -> None:
        needs = Intent.DIRECT_MESSAGES
        if room.kind is not Kind.DIRECT:
            needs = Intent.GUILD_MESSAGES
            message = message | {"guild_id": SERVER}
            if "webhook_id" not in message:
                message["member"] = self.world.member(message["author"]["id"])
        for session in self._audience(message, needs):
            content = Intent.MESSAGE_CONTENT in session.intents
            session.dispatch(event, room.shown(message, content=content))

    def _audience(self, data: Json, needs: Intent | None) -> list[Session]:
        if "guild_id" in data and not self._server_available:
            return []
        return [session for session in self.sessions.values() if not needs or needs in session.intents]

    async def serve(self, request: web.Request) -> web.StreamResponse:
        if not self.reachable:
            return web.Response(status=503)
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        outbox = self._sockets[socket] = asyncio.Queue()
        outbox.put_nowait({"op": Op.HELLO, "d": {"heartbeat_interval": 41_250}})
        writer = asyncio.create_task(_write(socket, outbox))
        try:
            while (frame := await socket.receive()).type is WSMsgType.TEXT:
                payload = frame.json()
                if code := self._answer(payload["op"], payload["d"], outbox, address(request)):
                    await socket.close(code=code)
        finally:
            writer.cancel()
            del self._sockets[socket]
        for id, session in list(self.sessions.items()):
            if session.outbox is outbox:
                session.outbox = None
                if frame.type is WSMsgType.CLOSE and frame.data in (1000, 1001):
                    del self.sessions[id]
        return socket

    def _answer(self, op: int, data: Any, outbox: asyncio.Queue[Json], url: str) -> int | None:
        """Return the code to close with, if the frame is refused."""
        match op:
            case Op.HEARTBEAT:
                outbox.put_nowait({"op": Op.HEARTBEAT_ACK})
            case Op.IDENTIFY | Op.RESUME if data["token"] != TOKEN:
                return 4004
            case Op.IDENTIFY:
                return self._identify(Intent(data["intents"]), outbox, url)
            case Op.RESUME if session := self.sessions.get(data["session_id"]):
                session.outbox = outbox
                for event in session.events[data["seq"] :]:
                    outbox.put_nowait(event)
                session.dispatch("RESUMED", {})
            case Op.RESUME:
                outbox.put_nowait({"op": Op.INVALID_SESSION, "d": False})
            case _:
                return 4001
        return None

    def _identify(self, intents: Intent, outbox: asyncio.Queue[Json], url: str) -> int | None:
        self.identifies += 1
        if intents & (Intent.GUILD_MEMBERS | Intent.GUILD_PRESENCES):
            return 4014
        if Intent.MESSAGE_CONTENT in intents and not self.world.message_content:
            return 4014
        id = uuid4().hex
        session = self.sessions[id] = Session(intents, outbox=outbox)
        ready = {
            "v": 10,
            "user": user(BOT),
            "guilds": [{"id": SERVER, "unavailable": True}],
            "session_id": id,
            "resume_gateway_url": url,
            "application": self.world.application(),
        }
        session.dispatch("READY", ready)
        if Intent.GUILDS in intents and self._server_available:
            session.dispatch("GUILD_CREATE", self.world.server())
        return None


def address(request: web.Request) -> str:
    return f"ws://{request.host}/gateway"


async def _write(socket: web.WebSocketResponse, outbox: asyncio.Queue[Json]) -> None:
    with suppress(ConnectionError):
        while True:
            await socket.send_json(await outbox.get())
