"""The people's side of the fake Discord."""

import re
from collections.abc import Sequence
from typing import Any

from botyard.channel import Place, Upload
from botyard.common.clock import Clock
from botyard.testing.discord.gateway import Gateway
from botyard.testing.discord.interactions import Interactions
from botyard.testing.discord.messages import Messages
from botyard.testing.discord.rest import BASE, Rest
from botyard.testing.discord.world import (
    BOT,
    PEOPLE,
    ROOMS,
    TOKEN,
    Json,
    Kind,
    MessageType,
    Permission,
    Room,
    World,
    mentions_bot,
    reference_to,
    user,
)
from botyard.testing.platform import PHOTO, FakePlatform, Post, Said


class FakeDiscord(FakePlatform):
    """What is particular to Discord is set on `world`, `gateway`, `rest` and `interactions`."""

    channel = "discord"

    def __init__(self, clock: Clock | None = None) -> None:
        """Discord's ids tell the time, so a bot on a manual clock needs its fake on the same one."""
        super().__init__()
        self.world = World(clock or Clock())
        self.gateway = Gateway(self.world)
        self.rest = Rest(self, self.gateway)
        self.interactions = Interactions(self, self.gateway, self.rest)
        self._messages = Messages(self, self.gateway, self.rest)
        self.app.router.add_get("/gateway", self.gateway.serve)

    def settings(self, *, bad_token: bool = False) -> dict[str, Any]:
        return {"token": "wrong.discord.token" if bad_token else TOKEN, "api_url": self.url + BASE}

    def person_id(self, person: int) -> str:
        return str(PEOPLE + person)

    def room_id(self, room: int) -> str:
        return str(ROOMS + room)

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
        fields: Json | None = None,
    ) -> Said:
        """`fields` are added to the message's JSON, such as `webhook_id` or another `type`."""
        where, answered = self.world.locate(reply_to.id) if reply_to else (None, None)
        if where is None or place or room is not None:
            where = self._where(person, room, place)
        if mention and where.kind is not Kind.DIRECT:
            text = f"<@{BOT}> {text}"
        message = self.world.message(where, user(self.person_id(person), bot=from_bot), text)
        message["mentions"] = [user(id) for id in re.findall(r"<@!?(\d+)>", text)]
        message["mention_roles"] = re.findall(r"<@&(\d+)>", text)
        message["mention_everyone"] = bool(re.search(r"@(everyone|here)", text))
        message["attachments"] = [
            self.rest.cdn.attach(file) for file in ([PHOTO, *files] if photo else files)
        ]
        if answered:
            message |= {"type": MessageType.REPLY} | reference_to(answered)
            # As in Discord's apps, a reply pings whom it answers.
            message["mentions"].append(answered["author"])
        self.gateway.add_message(where, message | (fields or {}))
        has_threads = where.kind is Kind.TEXT and Permission.CREATE_PUBLIC_THREADS in self.world.permissions
        answers_bot = answered and answered["author"]["id"] == BOT
        opens_thread = has_threads and mentions_bot(message) and not answers_bot
        return Said(message["id"], Place(where.id, message["id"]) if opens_thread else where.place)

    async def forward(self, said: Said, *, person: int = 1, place: Place | None = None) -> Said:
        _, original = self.world.locate(said.id)
        kept = ("type", "content", "attachments", "embeds", "timestamp", "edited_timestamp")
        fields = {
            "message_reference": reference_to(original)["message_reference"] | {"type": 1},
            "message_snapshots": [{"message": {key: original[key] for key in kept}}],
        }
        return await self.say("", person=person, place=place, mention=False, fields=fields)

    async def use_command(
        self,
        name: str,
        arguments: str = "",
        *,
        person: int = 1,
        room: int | None = None,
        place: Place | None = None,
    ) -> Said:
        """Pick a command from the bot's menu."""
        where = self._where(person, room, place)
        return Said(self.interactions.command(where, self.person_id(person), name, arguments), where.place)

    async def open_thread(self, room: int) -> Place:
        parent = self._room(Place(self.room_id(room)))
        return self.gateway.add_room(Room(self.world.new_id(), Kind.THREAD, "A thread", parent.id)).place

    async def open_forum_post(self) -> Place:
        forum = self.gateway.add_room(Room(self.world.new_id(), Kind.FORUM, "forum"))
        return self.gateway.add_room(Room(self.world.new_id(), Kind.THREAD, "A post", forum.id)).place

    async def press(self, post: Post, label: str, *, person: int = 1) -> None:
        values = {button.label: button.value for button in post.buttons}
        self.interactions.press(self._room(post.place), self.person_id(person), post.id, values[label])

    async def press_stop(self, place: Place, *, person: int = 1) -> None:
        for post in reversed(self.posts):
            if post.place == place and [button.label for button in post.buttons] == ["Stop"]:
                return await self.press(post, "Stop", person=person)
        return await super().press_stop(place, person=person)

    async def redeliver(self, said: Said) -> None:
        self.gateway.deliver(*self.world.locate(said.id))

    def _where(self, person: int, room: int | None, place: Place | None) -> Room:
        if place is None and room is not None:
            place = Place(self.room_id(room))
        return self._room(place) if place else self.world.direct_chat(self.person_id(person))

    def _room(self, place: Place) -> Room:
        if room := self.gateway.room(place.thread or place.room):
            return room
        # The bot has not opened this thread yet, so the person does.
        parent = self.world.rooms[place.room]
        starter = parent.find(place.thread)
        if starter is None:
            raise LookupError(f"There is no thread or message {place.thread} in room {place.room}.")
        return self.gateway.start_thread(parent, starter, "A thread")
