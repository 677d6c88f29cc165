"""The fake workspace's ids and its messages."""

import re
import time
from collections import defaultdict
from typing import Any, TypeAlias

from botyard.channel import Place

Json: TypeAlias = dict[str, Any]

TEAM, OTHER_TEAM = "T0000HOME", "T0000AWAY"
APP, BOT, BOT_USER = "A00000BOT", "B00000BOT", "U00000BOT"
BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = (
    "xoxb-fake-bot-token",
    f"xapp-1-{APP}-fake-app-token",
    "fake-signing-secret",
)
OTHER_APPS_TOKEN = "xapp-1-A0000ELSE-fake-app-token"
AS_THE_BOT = {"user": BOT_USER, "bot_id": BOT, "app_id": APP, "team": TEAM}


class Refusal(Exception):
    """An `ok: false` answer. One with a `violation` is the bot's fault, for breaking a limit."""

    def __init__(self, code: str, violation: str = "", **details: str) -> None:
        self.answer = {"ok": False, "error": code, **details}
        self.violation = violation and f"{code}: {violation}"


def numbered(kind: str, number: int) -> str:
    """The id of a person (U), a room (C), a person's direct chat with the bot (D) or another bot (B)."""
    return f"{kind}{number:08}"


def number_of(slack_id: str, kinds: str) -> int | None:
    match = re.fullmatch(rf"[{kinds}](\d{{8}})", slack_id)
    return int(match[1]) if match else None


class Workspace:
    def __init__(self) -> None:
        self.messages: defaultdict[str, dict[str, Json]] = defaultdict(dict)
        """By room, then by `ts`, oldest first."""
        self.outsiders: set[int] = set()
        """People of another workspace, who share every room through Slack Connect."""
        self._microseconds = 0

    def team_of(self, person: int) -> str:
        return OTHER_TEAM if person in self.outsiders else TEAM

    def next_ts(self) -> str:
        self._microseconds = max(self._microseconds + 1, time.time_ns() // 1_000)
        return "{}.{:06}".format(*divmod(self._microseconds, 1_000_000))

    def add(self, room: str, thread: str, fields: Json) -> Json:
        message = {"type": "message", "ts": self.next_ts(), **fields}
        if thread:
            root = self.messages[room][thread]
            root.update(thread_ts=thread, reply_count=root.get("reply_count", 0) + 1)
            message.update(thread_ts=thread, parent_user_id=root.get("user"))
        self.messages[room][message["ts"]] = message
        return message

    def remove(self, room: str, ts: str) -> None:
        message = self.messages[room][ts]
        if self.replies(room, ts):
            message.update(subtype="tombstone", user="USLACKBOT", text="This message was deleted.", blocks=[])
            message.pop("bot_id", None)
            message.pop("metadata", None)
        else:
            del self.messages[room][ts]

    def place(self, room: str, thread: str = "") -> Place:
        if number_of(room, "CD") is None:
            raise Refusal("channel_not_found")
        if thread and not any(root["ts"] == thread for root in self.top_level(room)):
            raise Refusal("thread_not_found", f"{thread!r} is not the ts of a thread's root")
        return Place(room, thread)

    def top_level(self, room: str) -> list[Json]:
        return [message for ts, message in self.messages[room].items() if message.get("thread_ts", ts) == ts]

    def replies(self, room: str, thread: str) -> list[Json]:
        messages = self.messages[room].items()
        return [message for ts, message in messages if message.get("thread_ts") == thread != ts]
