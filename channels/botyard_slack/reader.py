"""Slack's payloads as the yard's events."""

from datetime import UTC, datetime

from botyard.channel import Incoming, Place, Sender
from botyard_slack.api import Identity, Json
from botyard_slack.markup import mentioned, readable
from botyard_slack.people import People, Person

_SPOKEN = (None, "file_share", "thread_broadcast", "bot_message")
"""The subtypes in which somebody says something. The rest are edits, deletions, joins and the like."""


def is_direct(room: str) -> bool:
    return room.startswith("D")


def written_in(room: str, message: Json) -> Place:
    """Where a message stands. A thread's root has a `thread_ts` too, but stands in the room."""
    thread = message.get("thread_ts", "")
    return Place(room, "" if thread == message["ts"] else thread)


class Reader:
    def __init__(self, me: Identity, people: People) -> None:
        self._me = me
        self._people = people

    def is_spoken(self, message: Json) -> bool:
        """Whether this is somebody else saying something."""
        has_author = message.get("user") or message.get("bot_id")
        return bool(has_author) and message.get("subtype") in _SPOKEN and not self._me.wrote(message)

    async def message(self, room: str, message: Json, likely_team: str | None) -> Incoming:
        """A mention comes as `message`, as `app_mention` and perhaps from history. All must read alike."""
        ts, markup, user = message["ts"], message.get("text", ""), message.get("user")
        mentions = mentioned(markup)
        people = await self._people.find((mentions | {user} if user else mentions) - {self._me.user})
        author = user or message["bot_id"]
        person = people.get(author, Person(message.get("username") or author, None))
        written = written_in(room, message)
        under_our_post = bool(written.thread) and message.get("parent_user_id") == self._me.user
        return Incoming(
            key=f"{self._me.team}:{room}:{ts}",
            place=written if is_direct(room) else Place(room, written.thread or ts),
            sender=Sender(
                author,
                person.name,
                is_bot=bool(message.get("bot_id")) or author == "USLACKBOT",
                groups=_workspace(message.get("user_team") or person.team or likely_team),
            ),
            text=self._text(markup, people),
            direct=is_direct(room),
            addressed=is_direct(room) or self._me.user in mentions or under_our_post,
            reply_to=written.thread if under_our_post else None,
            attachments=tuple(_describe(file) for file in message.get("files", ())),
            sent_at=_time(ts),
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
        """The app's slash command, whatever its name, carries one of ours: `/botyard new` is `/new`."""
        room, user, markup = payload["channel_id"], payload["user_id"], payload["text"]
        people = await self._people.find(mentioned(markup) | {user})
        person = people.get(user, Person(user, None))
        return Incoming(
            key=f"{self._me.team}:{payload['trigger_id']}",
            place=Place(room),
            sender=Sender(user, person.name, groups=_workspace(person.team or payload["team_id"])),
            text="/" + (self._text(markup, people).removeprefix("/") or "help"),
            direct=is_direct(room),
        )

    def _text(self, markup: str, people: dict[str, Person]) -> str:
        return readable(markup, {user: person.name for user, person in people.items()}, self._me.user)


def _workspace(team: str | None) -> tuple[str, ...]:
    return (f"workspace:{team}",) if team else ()


def _describe(file: Json) -> str:
    kind = "photo" if file.get("mimetype", "").startswith("image/") else "file"
    return f"{kind} {file.get('name', '')}".strip()


def _time(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)
