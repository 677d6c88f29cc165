"""What people do in the fake workspace."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, Self
from uuid import uuid4
from xml.sax.saxutils import escape

from botyard.channel import Place, Upload
from botyard.testing.platform import PHOTO, FakePlatform, Post, Said
from botyard.testing.slack.chat import Chat
from botyard.testing.slack.courier import Courier, Envelope
from botyard.testing.slack.files import Files
from botyard.testing.slack.limits import button_labelled, check_manifest
from botyard.testing.slack.web_api import WebApi
from botyard.testing.slack.workspace import (
    APP,
    APP_TOKEN,
    BOT_TOKEN,
    BOT_USER,
    SIGNING_SECRET,
    TEAM,
    Json,
    Workspace,
    number_of,
    numbered,
)


class FakeSlack(FakePlatform):
    """Delivers over Socket Mode or, while it has an `events_url`, as signed requests to that address."""

    channel = "slack"

    def __init__(self, events_url: str | None = None) -> None:
        super().__init__()
        self.mention_order: Literal["message_first", "mention_first", "at_once"] = "at_once"
        """How the two events for one mention follow each other."""
        self.workspace = Workspace()
        self.courier = Courier()
        self.chat = Chat(self, self.workspace, echo=self._announce)
        self.files = Files(self, self.workspace, self.chat)
        self.api = WebApi(self, self.workspace, self.courier, self.chat, self.files)
        self.events_url = events_url
        self.app.router.add_route("*", "/api/{method}", self.api.serve)
        self.app.router.add_get("/link", self.courier.serve_socket)
        self.app.router.add_get("/files-pri/{id}", self.files.serve_download)
        self.app.router.add_post("/upload/{id}", self.files.serve_upload)

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        self._delivering = asyncio.create_task(self.courier.run())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._delivering.cancel()
        await super().__aexit__()
        with suppress(asyncio.CancelledError):
            await self._delivering

    @property
    def events_url(self) -> str | None:
        return self.courier.events_url

    @events_url.setter
    def events_url(self, url: str | None) -> None:
        self.courier.events_url = url

    def settings(self, *, bad_token: bool = False) -> dict[str, Any]:
        inbound = {"signing_secret": SIGNING_SECRET} if self.events_url else {"app_token": APP_TOKEN}
        token = "xoxb-wrong-token" if bad_token else BOT_TOKEN
        return {"bot_token": token, "api_url": f"{self.url}/api/", **inbound}

    def person_id(self, person: int) -> str:
        return numbered("U", person)

    def room_id(self, room: int) -> str:
        return numbered("C", room)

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
        """The only way to reply to a message is to write in its thread, or to begin one under it."""
        if reply_to:
            place = Place(reply_to.place.room, reply_to.place.thread or self._message(reply_to)["ts"])
        place = place or Place(self._room(person, room))
        markup = re.sub(r"https?://\S+", r"<\g<0>>", escape(text))
        if mention and not _is_direct(place.room):
            markup = f"<@{BOT_USER}> {markup}".rstrip()
        fields: Json = {}
        if from_bot:
            fields.update(bot_id=numbered("B", person))
        if uploads := [PHOTO, *files] if photo else files:
            fields.update(subtype="file_share", files=[self.files.keep(file) for file in uploads])
        return await self.write(markup, place, person=person, **fields)

    async def write(self, markup: str, place: Place, *, person: int = 1, **fields: Any) -> Said:
        """Like `say`, in Slack's own markup and with any other fields of a message. None leaves one out."""
        author = {"user": self.person_id(person), "team": TEAM}
        if self.workspace.outsiders:
            author["user_team"] = self.workspace.team_of(person)
        fields = {name: value for name, value in (author | fields).items() if value is not None}
        message = self.workspace.add(place.room, place.thread, {"text": markup, **fields})
        self._announce(place.room, message)
        ts = message["ts"]
        return Said(ts, place if _is_direct(place.room) else Place(place.room, place.thread or ts))

    async def forward(self, shared: Post | Said, comment: str = "", *, person: int = 1) -> Said:
        """Share a message with the bot, in a person's direct chat."""
        message = self._message(shared)
        card = {"is_share": True, "is_msg_unfurl": True, "ts": shared.id, "channel_id": shared.place.room}
        card.update(author_id=message["user"], text=message["text"], files=message.get("files", []))
        return await self.write(
            escape(comment), Place(numbered("D", person)), person=person, attachments=[card]
        )

    async def open_thread(self, room: int) -> Place:
        root = {"user": self.person_id(1), "team": TEAM, "text": "A new topic"}
        return Place(self.room_id(room), self.workspace.add(self.room_id(room), "", root)["ts"])

    async def press(self, post: Post, label: str, *, person: int = 1) -> None:
        message = self._message(post)
        payload = {
            "type": "block_actions",
            "api_app_id": APP,
            "team": {"id": TEAM},
            "user": {"id": self.person_id(person), "team_id": self.workspace.team_of(person)},
            "channel": {"id": post.place.room},
            "container": {"type": "message", "message_ts": post.id, "channel_id": post.place.room},
            "message": dict(message),
            "trigger_id": str(uuid4()),
            "actions": [{**button_labelled(label, message), "action_ts": self.workspace.next_ts()}],
        }
        self.courier.add(Envelope("interactive", payload))

    async def press_stop(self, place: Place, *, person: int = 1) -> None:
        """Only a thread has a stop button. Elsewhere, people use the slash command."""
        if not place.thread:
            room = None if _is_direct(place.room) else number_of(place.room, "C")
            await self.slash("/botyard stop", person=person, room=room)
            return
        event = {
            "type": "agent_session_stopped",
            "channel": place.room,
            "thread_ts": place.thread,
            "user": self.person_id(person),
            "event_ts": self.workspace.next_ts(),
            "streaming_message_ts": self.chat.end_streams(place, by_user=True),
        }
        self.courier.add(self._envelope(event, tries=0))

    def install(self, manifest: Json) -> None:
        """Give the app a manifest's scopes and slash commands. Nothing else fills `menu`."""
        check_manifest(manifest)
        self.api.grant(manifest["oauth_config"]["scopes"]["bot"])
        self.menu = [each["command"].removeprefix("/") for each in manifest["features"]["slash_commands"]]

    async def slash(self, line: str, *, person: int = 1, room: int | None = None) -> None:
        """Use a slash command of the app, such as `/botyard help`."""
        command, _, text = line.partition(" ")
        payload = {
            "command": command,
            "text": escape(text),
            "api_app_id": APP,
            "team_id": TEAM,
            "channel_id": self._room(person, room),
            "user_id": self.person_id(person),
            "trigger_id": str(uuid4()),
        }
        self.courier.add(Envelope("slash_commands", payload))

    async def redeliver(self, said: Said) -> None:
        self._announce(said.place.room, self._message(said), tries=1)

    def expire_events(self) -> None:
        """Give up on every unacknowledged event, as Slack does after about five minutes."""
        self.courier.waiting.clear()

    def expire_streams(self) -> None:
        """Close every live stream, as Slack does after about five minutes."""
        self.chat.end_streams()

    async def refresh_socket(self) -> None:
        """Ask the bot to move to a new socket, as Slack does every few hours."""
        await self.courier.sockets[-1].send_json({"type": "disconnect", "reason": "refresh_requested"})

    def _message(self, sent: Post | Said) -> Json:
        messages = self.workspace.messages[sent.place.room]
        if isinstance(sent, Post) and sent.file:
            return next(
                each for each in messages.values() if self.files.details[sent.id] in each.get("files", ())
            )
        return messages[sent.id]

    def _room(self, person: int, room: int | None) -> str:
        return numbered("D", person) if room is None else self.room_id(room)

    def _announce(self, room: str, message: Json, tries: int = 0) -> None:
        event = {**message, "channel": room, "event_ts": message["ts"]}
        first = self._envelope({**event, "channel_type": "im" if _is_direct(room) else "channel"}, tries)
        if _is_direct(room) or f"<@{BOT_USER}>" not in message.get("text", ""):
            self.courier.add(first)
            return
        second = self._envelope({**event, "type": "app_mention"}, tries)
        if self.mention_order == "mention_first":
            first, second = second, first
        if self.mention_order == "at_once":
            second.beside = first
        else:
            second.after = first
        self.courier.add(first, second)

    def _envelope(self, event: Json, tries: int) -> Envelope:
        payload = {
            "type": "event_callback",
            "api_app_id": APP,
            "team_id": TEAM,
            "event_id": f"Ev{uuid4().hex[:10].upper()}",
            "event": event,
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
            "is_ext_shared_channel": bool(self.workspace.outsiders),
        }
        return Envelope("events_api", payload, tries=tries)


def _is_direct(room: str) -> bool:
    return room.startswith("D")
