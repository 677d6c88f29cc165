"""The side of the fake that a test drives."""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any

from botyard.channel import Place, Upload
from botyard.testing.platform import PHOTO, Post, Said
from botyard.testing.telegram.api import BOT, PEOPLE, ROOMS, TOKEN, BotApi, id_of
from botyard.testing.telegram.rules import Json, find_entities

ALBUM_SIZE = 10


class FakeTelegram(BotApi):
    """One bot's Telegram, in which every person has started the bot and every room has it as a member.

    With `webhook_url`, `settings` asks for webhook mode at that loopback address.
    With `privacy`, the bot hears only commands and replies to itself in rooms.
    """

    channel = "telegram"

    def __init__(self, *, webhook_url: str = "", privacy: bool = False) -> None:
        super().__init__(privacy=privacy)
        self.webhook_url = webhook_url
        self._update_ids = count(100)
        self._updates: dict[str, list[Json]] = {}

    def settings(self, *, bad_token: bool = False) -> dict[str, Any]:
        settings = {"token": f"{BOT['id']}:revoked-token" if bad_token else TOKEN, "api_url": self.url}
        return settings | ({"webhook_url": self.webhook_url} if self.webhook_url else {})

    def person_id(self, person: int) -> str:
        return str(PEOPLE[person - 1])

    def room_id(self, room: int) -> str:
        return str(ROOMS[room - 1])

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
        if place is None and room is None and reply_to:
            place = reply_to.place
        place = place or Place(self.person_id(person) if room is None else self.room_id(room))
        shared = int(place.room) in ROOMS
        if shared and mention:
            command = re.match(r"/\w+(?= |$)", text)
            name = f"@{BOT['username']}"
            text = command[0] + name + text[command.end() :] if command else f"{name} {text}".strip()
        contents = self._contents(text, [PHOTO, *files] if photo else files)
        reply: Json = {}
        if reply_to:
            parent = self.messages[reply_to.id]
            reply["reply_to_message"] = {name: parent[name] for name in parent.keys() - {"reply_to_message"}}
            if shared and not place.thread:
                reply["message_thread_id"] = parent.get("message_thread_id", parent["message_id"])
        author = self.user(person) | {"is_bot": from_bot}
        messages = [self.message(place, author, **content, **reply) for content in contents]
        said = Said(id_of(messages[0]), place)
        if not (self.privacy and shared) or isinstance(reply_to, Post) or text.startswith("/"):
            self._updates[said.id] = [self.push(message=message) for message in messages]
        return said

    def _contents(self, text: str, files: Sequence[Upload]) -> list[Json]:
        """Each file is a message of its own, and the first has the words."""
        if not files:
            return [{"text": text, "entities": find_entities(text)}]
        contents = self.files.attach(files)
        contents[0] |= {"caption": text, "caption_entities": find_entities(text)}
        for start in range(0, len(contents) - 1, ALBUM_SIZE):
            album = str(next(self._numbers["albums"]))
            for content in contents[start : start + ALBUM_SIZE]:
                content["media_group_id"] = album
        return contents

    async def open_thread(self, room: int) -> Place:
        topic = {"name": "Topic", "icon_color": 0x6FB9F0}
        created = self.message(Place(self.room_id(room)), self.user(1), forum_topic_created=topic)
        created |= {"message_thread_id": created["message_id"], "is_topic_message": True}
        place = Place(self.room_id(room), str(created["message_id"]))
        self._topics[place] = created
        self.push(message=created)
        return place

    async def press(self, post: Post, label: str, *, person: int = 1) -> None:
        value = {button.label: button.value for button in post.buttons}[label]
        press: Json = {
            "id": f"press{next(self._numbers['presses'])}",
            "from": self.user(person),
            "data": value,
        }
        self.unanswered_presses.add(press["id"])
        self.push(callback_query=press | {"message": self.messages[post.id], "chat_instance": "1"})

    async def press_stop(self, place: Place, *, person: int = 1) -> None:
        """Only a draft has a stop button."""
        draft = self.drafts.pop(place, {})
        if draft.get("can_stop") != "true":
            await super().press_stop(place, person=person)
            return
        stop = {"chat": self._chat(place), "draft_id": int(draft["draft_id"])}
        topic = {"message_thread_id": int(place.thread)} if place.thread else {}
        self.push(stopped_message_generation=stop | topic)

    async def redeliver(self, said: Said) -> None:
        for update in self._updates[said.id]:
            self.delivery.add(update, repeat=True)

    def migrate(self, room: int, new_room: int) -> None:
        """Turn a group into a supergroup, which gives it a new id."""
        old, new = self.room_id(room), self.room_id(new_room)
        self._moved[old] = new
        self.push(message=self.message(Place(old), self.user(1), migrate_to_chat_id=int(new)))
        self.push(message=self.message(Place(new), self.user(1), migrate_from_chat_id=int(old)))

    def push(self, **fields: Any) -> Json:
        """Queue any update, for what `say` and `press` cannot express."""
        update = {"update_id": next(self._update_ids), **fields}
        self.delivery.add(update)
        return update
