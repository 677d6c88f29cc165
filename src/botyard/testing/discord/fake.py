"""The people's side of the fake Discord."""

import re
from typing import Any

from botyard.channel import Place
from botyard.common.clock import Clock
from botyard.testing.discord.gateway import Gateway
from botyard.testing.discord.rest import BASE, Rest
from botyard.testing.discord.world import (
    BOT,
    PEOPLE,
    ROOMS,
    SERVER,
    TOKEN,
    Json,
    Kind,
    MessageType,
    Permission,
    Room,
    World,
    mentions_bot,
    user,
)
from botyard.testing.platform import FakePlatform, Post, Said


class FakeDiscord(FakePlatform):
    """What is particular to Discord is set on `world`, `gateway` and `rest`."""

    channel = "discord"

    def __init__(self, clock: Clock | None = None) -> None:
        """Discord's ids tell the time, so a bot on a manual clock needs its fake on the same one."""
        super().__init__()
        self.world = World(clock or Clock())
        self.gateway = Gateway(self.world)
        self.rest = Rest(self, self.gateway)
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
        reply_to: Post | None = None,
        from_bot: bool = False,
        photo: bool = False,
        fields: Json | None = None,
    ) -> Said:
        """`fields` are added to the message's JSON, such as `webhook_id` or another `type`."""
        if place is None and room is not None:
            place = Place(self.room_id(room))
        if place is None and reply_to:
            place = reply_to.place
        where = self._room(place) if place else self.world.direct_chat(self.person_id(person))
        if mention and where.kind is not Kind.DIRECT:
            text = f"<@{BOT}> {text}"
        message = self.world.message(where, user(self.person_id(person), bot=from_bot), text)
        message["mentions"] = [user(id) for id in re.findall(r"<@!?(\d+)>", text)]
        message["mention_roles"] = re.findall(r"<@&(\d+)>", text)
        if reply_to:
            message["type"] = MessageType.REPLY
            message["message_reference"] = {"message_id": reply_to.id, "channel_id": where.id}
            message["referenced_message"] = where.find(reply_to.id)
            # As in Discord's apps, a reply pings whom it answers.
            message["mentions"].append(user(BOT))
        if photo:
            url = f"{self.url}/attachments/photo.png"
            file = {"id": self.world.new_id(), "filename": "photo.png", "content_type": "image/png"}
            message["attachments"] = [file | {"size": 1, "url": url, "proxy_url": url}]
        self.gateway.add_message(where, message | (fields or {}))
        has_threads = where.kind is Kind.TEXT and Permission.CREATE_PUBLIC_THREADS in self.world.permissions
        opens_thread = has_threads and mentions_bot(message) and not reply_to
        return Said(message["id"], Place(where.id, message["id"]) if opens_thread else where.place)

    async def open_thread(self, room: int) -> Place:
        parent = self._room(Place(self.room_id(room)))
        return self.gateway.add_room(Room(self.world.new_id(), Kind.THREAD, "A thread", parent.id)).place

    async def open_forum_post(self) -> Place:
        forum = self.gateway.add_room(Room(self.world.new_id(), Kind.FORUM, "forum"))
        return self.gateway.add_room(Room(self.world.new_id(), Kind.THREAD, "A post", forum.id)).place

    async def press(self, post: Post, label: str, *, person: int = 1) -> None:
        values = {button.label: button.value for button in post.buttons}
        room, id, who = self._room(post.place), self.world.new_id(), user(self.person_id(person))
        interaction = {
            "id": id,
            "application_id": BOT,
            "type": 3,
            "token": f"interaction-{id}",
            "version": 1,
            "attachment_size_limit": 10 * 1024 * 1024,
            "data": {"component_type": 2, "custom_id": values[label]},
            "channel": room.json(),
            "channel_id": room.id,
            "message": room.find(post.id),
        }
        if room.kind is Kind.DIRECT:
            interaction["user"] = who
        else:
            interaction |= {"guild_id": SERVER, "member": self.world.member(who["id"]) | {"user": who}}
        self.rest.interactions[id] = False
        self.gateway.dispatch("INTERACTION_CREATE", interaction)

    async def redeliver(self, said: Said) -> None:
        for room in self.world.rooms.values():
            if message := room.find(said.id):
                self.gateway.deliver(room, message)

    def _room(self, place: Place) -> Room:
        if room := self.gateway.room(place.thread or place.room):
            return room
        # The bot has not opened this thread yet, so the person does.
        parent = self.world.rooms[place.room]
        starter = parent.find(place.thread)
        if starter is None:
            raise LookupError(f"There is no thread or message {place.thread} in room {place.room}.")
        return self.gateway.start_thread(parent, starter, "A thread")
