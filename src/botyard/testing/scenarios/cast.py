"""A scenario's people and groups, and the bots' files as they would be with those people in them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from pydantic import BaseModel

from botyard.channel import Channel, ChannelPlugin, ChannelSettings, Host, Place
from botyard.common.words import LOCAL
from botyard.definitions.bots import ApprovalRule, BotSpec, Http
from botyard.runtime.addresses import DIRECT
from botyard.testing.scenarios.platforms import Person, Platform
from botyard.testing.scenarios.spec import ROLES

M = TypeVar("M", bound=BaseModel)
R = TypeVar("R", bound=ApprovalRule)


class _Settings(ChannelSettings):
    """They take the place of a channel's own, so no token is left to connect with."""

    connect: Callable[[Host, list[str]], Channel[Any]]


def connect(settings: _Settings, host: Host) -> Channel[Any]:
    return settings.connect(host, settings.allow)


PLUGIN = ChannelPlugin(_Settings, f"{__name__}:connect", extra="")


def changed(spec: M, **changes: Any) -> M:
    """Unlike `model_copy`, it leaves behind what was cached from the old values."""
    return spec.model_construct(
        spec.model_fields_set, **({name: getattr(spec, name) for name in type(spec).model_fields} | changes)
    )


@dataclass
class Group:
    channel: str
    place: Place


class Cast:
    def __init__(
        self, people: Mapping[str, str], platforms: Mapping[str, Platform], *, replayed: bool
    ) -> None:
        """The first platform is home to those who only have a role. When `replayed`, it is everybody's."""
        self.platforms = platforms
        self._home = next(iter(platforms))
        self._replayed = replayed
        self._roles = people
        self._groups: dict[str, Group] = {}
        self._names: dict[tuple[str, str], str] = {}
        self._people_names: dict[tuple[str, str], str] = {}
        self.people = {
            name: Person(name, *self._person("-".join(name.split()) if who in ROLES else who))
            for name, who in people.items()
        }
        self._people_names |= {(each.channel, each.id): name for name, each in self.people.items()}

    def having(self, role: str) -> list[Person]:
        return [self.people[name] for name, who in self._roles.items() if who == role]

    def group(self, name: str, channel: str | None = None) -> Group:
        """Its place follows the conversation into the thread that a mention opens."""
        if name not in self._groups:
            channel, written = self._located(name, channel)
            room = self.platforms[channel].room_id(written)
            self._groups[name] = Group(channel, Place(room))
            self._names.setdefault((channel, room), name)
        return self._groups[name]

    def person_name(self, channel: str, person_id: str) -> str:
        return self._people_names.get((channel, person_id), f"{channel}:{person_id}")

    def note_direct_chat(self, channel: str, person_id: str, place: Place) -> None:
        self._names[channel, place.room] = self.person_name(channel, person_id)

    def name_of(self, channel: str, place: Place) -> str:
        return self._names.get((channel, place.room), f"{channel}:{place.room}")

    def is_group(self, name: str) -> bool:
        return name in self._groups

    def under_test(
        self, bot: BotSpec, adapter: Callable[[str], Callable[[Host, list[str]], Channel[Any]]]
    ) -> BotSpec:
        approvals = self._rule(bot.approvals)
        return changed(
            self.bystander(bot),
            owners=[
                *(person.principal for person in self.having("owner")),
                *map(self._principal, bot.owners),
            ],
            approvals=changed(
                approvals, tools={key: self._rule(each) for key, each in approvals.tools.items()}
            ),
            schedules=[changed(each, to=self._room(each.to)) for each in bot.schedules],
            triggers=[changed(each, to=self._room(each.to)) for each in bot.triggers],
            subscriptions=[changed(each, to=self._room(each.to)) for each in bot.subscriptions],
            channels={
                channel: _Settings(connect=adapter(channel), **self._access(bot, channel))
                for channel in self.platforms
            },
        )

    def bystander(self, bot: BotSpec) -> BotSpec:
        """It answers when it is messaged, and does nothing of its own accord."""
        return changed(
            bot,
            timezone=bot.timezone or "UTC",
            owners=list(map(self._principal, bot.owners)),
            approvals=self._rule(bot.approvals),
            schedules=[],
            triggers=[],
            subscriptions=[],
            channels={},
            yard=changed(bot.yard, drain=timedelta(0), http=Http(port=0), public=None),
        )

    def _access(self, bot: BotSpec, channel: str) -> dict[str, Any]:
        own = bot.channels.get(channel) or next(iter(bot.channels.values()), ChannelSettings())
        allow = ["*"] if "*" in own.allow else []
        allow += [person.id for person in self.having("member") if person.channel == channel]
        for name, settings in bot.channels.items():
            for entry in settings.allow if self._replayed or name == channel else ():
                kind, _, room = entry.partition(":")
                if kind == "room":
                    allow.append(f"room:{self.group(f'{name}:{room}').place.room}")
                elif entry != "*":
                    allow.append(self._person(f"{name}:{entry.removeprefix(f'{name}:')}")[1])
        return {"allow": allow, "pairing": own.pairing}

    def _rule(self, rule: R) -> R:
        return changed(rule, by=list(map(self._principal, rule.by)), room=self._room(rule.room))

    def _principal(self, written: str) -> str:
        if written == LOCAL or written.startswith("bot:"):
            return written
        return ":".join(self._person(written))

    def _room(self, written: str | None) -> str | None:
        if written is None:
            return None
        channel, _, room = written.partition(":")
        if room.startswith(DIRECT):
            return f":{DIRECT}".join(self._person(f"{channel}:{room.removeprefix(DIRECT)}"))
        if not self._replayed and channel not in self.platforms:
            return written
        group = self.group(written.partition("/")[0])
        return f"{group.channel}:{group.place.room}"

    def _person(self, written: str) -> tuple[str, str]:
        channel, name = self._located(written)
        person_id = self.platforms[channel].person_id(name) if channel in self.platforms else name
        self._people_names.setdefault((channel, person_id), written)
        return channel, person_id

    def _located(self, written: str, default: str | None = None) -> tuple[str, str]:
        """The channel of a name or of `CHANNEL:ID`, and what tells it apart there."""
        channel, is_real, name = written.partition(":")
        return (channel, name) if is_real and not self._replayed else (default or self._home, written)
