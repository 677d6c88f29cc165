"""What every channel's settings have in common. Each adapter adds its own."""

from functools import cache
from inspect import get_annotations
from typing import Any

from botyard.definitions.fields import Id, Many, Spec


class RoomSettings(Spec):
    agent: Id | None = None
    """Who answers there. Default: the top agent."""
    mention: bool = True
    """Whether the bot must be mentioned or replied to."""
    follow_threads: bool = True
    """Whether it needs no further mention in a thread that it has joined."""


class ChannelSettings(Spec):
    allow: Many[str] = []
    """Who is a member: people's ids, or groups such as `room:ID`. `*` admits anyone else as a guest."""
    allow_bots: Many[str] = []
    """Ids of other bots whose messages are heard."""
    pairing: bool = True
    """Whether a stranger's direct message gets a pairing code. Otherwise it gets no answer."""
    streaming: bool = True
    """Whether a slow reply is shown as it is written, with a status line while tools run."""
    rooms: dict[str, RoomSettings] = {}
    """By room id, or `ROOM/THREAD`, or `*` for every shared room."""

    @property
    def room_entries(self) -> dict[str, RoomSettings]:
        return {} if "rooms" in _redefined(type(self)) else self.rooms

    def settings_in(self, room: str, thread: str) -> RoomSettings:
        """Key by key, the most exact entry counts."""
        found = filter(None, map(self.room_entries.get, ("*", room, f"{room}/{thread}")))
        return RoomSettings(**{key: getattr(each, key) for each in found for key in each.model_fields_set})

    def connection(self) -> dict[str, Any]:
        """The adapter's own settings. A change in them restarts the channel."""
        return self.model_dump(exclude=ChannelSettings.model_fields.keys() - _redefined(type(self)))

    def why_off(self) -> str | None:
        """Why this channel is switched off, such as "its token is empty", or None when it is on."""
        return None


@cache
def _redefined(settings: type[ChannelSettings]) -> set[str]:
    """An adapter may use these keys for something of its own."""
    own = (each for each in settings.__mro__ if each not in ChannelSettings.__mro__)
    return {"rooms", "streaming"} & {key for each in own for key in get_annotations(each)}
