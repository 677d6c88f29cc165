"""Slack's payloads as the yard's events."""

from collections.abc import Collection
from datetime import UTC, datetime

from botyard.channel import Attachment, Incoming, Place, Remark, Sender
from botyard_slack.api import Identity, Json
from botyard_slack.manifest import command_line
from botyard_slack.markup import markup_of, mentioned, readable
from botyard_slack.people import People, Person
from botyard_slack.rendering import is_preview

_SPOKEN = (None, "file_share", "thread_broadcast", "bot_message")
"""The subtypes in which somebody says something. The rest are edits, deletions, joins and the like."""


def is_direct(room: str) -> bool:
    return room.startswith("D")


def has_words(message: Json) -> bool:
    return bool(message.get("user") or message.get("bot_id")) and message.get("subtype") in _SPOKEN


def written_in(room: str, message: Json) -> Place:
    """Where a message stands. A thread's root has a `thread_ts` too, but stands in the room."""
    thread = message.get("thread_ts", "")
    return Place(room, "" if thread == message["ts"] else thread)


class Reader:
    def __init__(self, me: Identity, people: People) -> None:
        self._me = me
        self._people = people
        self.commands: Collection[str] = ()
        """The names of the bot's commands."""

    def is_spoken(self, message: Json) -> bool:
        """Whether this is somebody else saying something, and not just beginning to."""
        is_growing = is_preview(message) and message.get("streaming_state") != "completed"
        return has_words(message) and not is_growing and not self._me.wrote(message)

    async def message(self, room: str, message: Json, likely_team: str | None) -> Incoming:
        """A mention comes as `message`, as `app_mention` and perhaps from history. All must read alike."""
        ts, markup, shared = message["ts"], message.get("text", ""), _shared(message)
        people = await self._people_in([message, *shared[:1]])
        author = message.get("user") or message["bot_id"]
        person = _author(message, people)
        written = written_in(room, message)
        under_our_post = bool(written.thread) and message.get("parent_user_id") == self._me.user
        to_us = is_direct(room) or self._me.user in mentioned(markup)
        for_others = not to_us and bool(mentioned(markup) or "<!subteam^" in markup)
        unfetchable = [_describe(file) for file in message.get("files", ()) if not _is_fetchable(file)]
        return Incoming(
            key=f"{self._me.team}:{room}:{ts}",
            place=written if is_direct(room) else Place(room, written.thread or ts),
            sender=Sender(
                author,
                person.name,
                is_bot=bool(message.get("bot_id")) or author == "USLACKBOT",
                groups=_workspace(message.get("user_team") or person.team or likely_team),
            ),
            text=self._text(markup_of(message), people),
            direct=is_direct(room),
            addressed=to_us or (under_our_post and not for_others),
            reply_to=written.thread if under_our_post else None,
            attachments=(*unfetchable, *("another shared message" for _ in shared[1:])),
            sent_at=_time(ts),
            files=_files(message),
            quoted=self._remark(shared[0], people) if shared else None,
            in_thread=bool(written.thread),
            message_id=ts,
            for_others=for_others,
        )

    async def remarks(self, messages: list[Json]) -> list[Remark]:
        people = await self._people_in(messages)
        return [self._remark(message, people) for message in messages]

    async def stop(self, place: Place, user: str, ts: str, likely_team: str | None = None) -> Incoming:
        """The stop button. `ts` is that of the stream that it ended, so both reports of it share a key."""
        person = (await self._people.find([user])).get(user, Person(user, None))
        return Incoming(
            key=f"{self._me.team}:{place.room}:{ts}:stop",
            place=place,
            sender=Sender(user, person.name, groups=_workspace(person.team or likely_team)),
            text="/stop",
            direct=is_direct(place.room),
        )

    async def press(self, payload: Json) -> Incoming:
        room, user, action = payload["channel"]["id"], payload["user"]["id"], payload["actions"][0]
        person = (await self._people.find([user])).get(user, Person(user, None))
        return Incoming(
            key=f"{self._me.team}:{room}:{action['action_ts']}:{user}",
            place=written_in(room, payload["message"]),
            sender=Sender(
                user, person.name, groups=_workspace(payload["user"].get("team_id") or person.team)
            ),
            text=action["text"]["text"],
            direct=is_direct(room),
            button=action["value"],
            reply_to=payload["message"]["ts"],
            sent_at=_time(action["action_ts"]),
        )

    async def command(self, payload: Json) -> Incoming:
        room, user, markup = payload["channel_id"], payload["user_id"], payload["text"]
        people = await self._people.find(mentioned(markup) | {user})
        person = people.get(user, Person(user, None))
        return Incoming(
            key=f"{self._me.team}:{payload['trigger_id']}",
            place=Place(room),
            sender=Sender(user, person.name, groups=_workspace(person.team or payload["team_id"])),
            text=command_line(payload["command"], self._text(markup, people), self.commands),
            direct=is_direct(room),
        )

    async def _people_in(self, messages: list[Json]) -> dict[str, Person]:
        users = {message["user"] for message in messages if message.get("user")}
        users = users.union(*(mentioned(markup_of(message)) for message in messages))
        return await self._people.find(users - {self._me.user})

    def _remark(self, message: Json, people: dict[str, Person]) -> Remark:
        speaker = "" if self._me.wrote(message) else _author(message, people).name
        return Remark(speaker, self._text(markup_of(message), people), _files(message))

    def _text(self, markup: str, people: dict[str, Person]) -> str:
        return readable(markup, {user: person.name for user, person in people.items()}, self._me.user)


def _workspace(team: str | None) -> tuple[str, ...]:
    return (f"workspace:{team}",) if team else ()


def _author(message: Json, people: dict[str, Person]) -> Person:
    author = message.get("user") or message.get("bot_id") or "somebody"
    name = message.get("username") or message.get("bot_profile", {}).get("name") or author
    return people.get(author, Person(name, None))


def _shared(message: Json) -> list[Json]:
    """The messages that this one forwards or links to, each in the shape of a message."""
    return [
        {
            "user": card.get("author_id"),
            "username": card.get("author_name"),
            "text": card.get("text", ""),
            "files": card.get("files", ()),
        }
        for card in message.get("attachments", ())
        if card.get("is_share") or card.get("is_msg_unfurl")
    ]


def _files(message: Json) -> tuple[Attachment, ...]:
    return tuple(_attachment(file) for file in message.get("files", ()) if _is_fetchable(file))


def _attachment(file: Json) -> Attachment:
    media_type, is_voice = file.get("mimetype", ""), file.get("subtype") == "slack_audio"
    if is_voice:
        media_type = media_type.replace("video/", "audio/")  # Slack labels some clips by their container.
    return Attachment(file["id"], file.get("name") or file["id"], media_type, file.get("size"), is_voice)


def _is_fetchable(file: Json) -> bool:
    return file.get("mode") not in ("external", "tombstone", "hidden_by_limit")


def _describe(file: Json) -> str:
    if file["mode"] == "external":
        return f"link to {file.get('name', 'a file')}, which is kept outside Slack"
    return "file that Slack no longer shows"


def _time(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)
