import asyncio
import json
import re
import time
from collections import defaultdict, deque
from itertools import count
from typing import Any

from aiohttp import web

from botyard.channel import Place
from botyard.testing.platform import FakePlatform, Fault, Post, Said
from botyard.testing.telegram.delivery import Delivery
from botyard.testing.telegram.rules import (
    Json,
    Refusal,
    Violation,
    check_text,
    find_entities,
    pings,
    read_buttons,
)

BOT = {"id": 7_000_000_001, "is_bot": True, "first_name": "Yard", "username": "YardBot"}
TOKEN = f"{BOT['id']}:fake-telegram-token"
PEOPLE = range(5_000_000_001, 5_001_000_000)
ROOMS = range(-1_002_000_000_001, -1_002_001_000_000, -1)


class FakeTelegram(FakePlatform):
    """One bot's Telegram, in which every person has started the bot and every room has it as a member.

    With `webhook_url`, `settings` asks for webhook mode at that loopback address.
    With `privacy`, the bot hears only commands and replies to itself in rooms.
    """

    channel = "telegram"

    def __init__(self, *, webhook_url: str = "", privacy: bool = False) -> None:
        super().__init__()
        self.webhook_url = webhook_url
        self.privacy = privacy
        self.delivery = Delivery()
        self.messages: dict[str, Json] = {}
        """Every message by its id, in the Bot API's form."""
        self.unanswered_presses: set[str] = set()
        self.poll_faults: deque[Fault] = deque()
        """Like `faults`, for `getUpdates`."""
        self._update_ids = count(100)
        self._numbers: defaultdict[str, count[int]] = defaultdict(lambda: count(2))
        self._updates: dict[str, Json] = {}
        self._topics: dict[Place, Json] = {}
        self._moved: dict[str, str] = {}
        self._methods = {
            "getme": self._get_me,
            "getupdates": self.delivery.get_updates,
            "getwebhookinfo": self.delivery.get_webhook_info,
            "setwebhook": self.delivery.set_webhook,
            "deletewebhook": self.delivery.set_webhook,
            "sendmessage": self._send_message,
            "sendchataction": self._send_chat_action,
            "answercallbackquery": self._answer_callback_query,
        }
        self.app.router.add_post("/bot{token}/{method}", self._serve)

    async def __aexit__(self, *details: object) -> None:
        await super().__aexit__(*details)
        await self.delivery.stop()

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
        reply_to: Post | None = None,
        from_bot: bool = False,
        photo: bool = False,
    ) -> Said:
        if place is None and room is None and reply_to:
            place = reply_to.place
        place = place or Place(self.person_id(person) if room is None else self.room_id(room))
        shared = int(place.room) in ROOMS
        if shared and mention:
            command = re.match(r"/\w+(?= |$)", text)
            name = f"@{BOT['username']}"
            text = command[0] + name + text[command.end() :] if command else f"{name} {text}".strip()
        fields: Json = {"text": text, "entities": find_entities(text)}
        if photo:
            size = {"file_id": "photo", "file_unique_id": "photo", "width": 90, "height": 90}
            fields = {"photo": [size], "caption": text, "caption_entities": fields["entities"]}
        if reply_to:
            fields["reply_to_message"] = self.messages[reply_to.id]
            if shared and not place.thread:
                fields["message_thread_id"] = self.messages[reply_to.id]["message_id"]
        message = self.message(place, self.user(person) | {"is_bot": from_bot}, **fields)
        if not (self.privacy and shared) or reply_to or text.startswith("/"):
            self._updates[_id(message)] = self.push(message=message)
        return Said(_id(message), place)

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

    async def redeliver(self, said: Said) -> None:
        self.delivery.add(self._updates[said.id], repeat=True)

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

    def user(self, person: int) -> Json:
        return {"id": PEOPLE[person - 1], "is_bot": False, "first_name": "Person", "last_name": str(person)}

    def message(self, place: Place, author: Json, **fields: Any) -> Json:
        """Make a message without delivering it. As on Telegram, empty fields are left out."""
        chat = {"type": "supergroup", "title": "Room"} if int(place.room) in ROOMS else {"type": "private"}
        message = {
            "message_id": next(self._numbers[place.room]),
            "date": int(time.time()),
            "chat": {"id": int(place.room), **chat},
            "from": author,
        }
        if place.thread:
            topic = {"message_thread_id": int(place.thread), "is_topic_message": True}
            fields = {**topic, "reply_to_message": self._topics.get(place), **fields}
        message |= {name: value for name, value in fields.items() if value}
        self.messages[_id(message)] = message
        return message

    async def _serve(self, request: web.Request) -> web.Response:
        name = request.match_info["method"].lower()
        try:
            if request.match_info["token"] != TOKEN:
                raise Refusal(401, "Unauthorized")
            if name not in self._methods:
                raise Refusal(404, "Not Found")
            form = dict(await request.post())
            faults = {"sendmessage": self.faults, "getupdates": self.poll_faults}.get(name)
            fault = faults.popleft() if faults else None
            kind = fault.kind if fault else None
            if fault and kind == "rate_limit":
                raise Refusal(429, "Too Many Requests", retry_after=fault.retry_after)
            if kind == "forbidden":
                raise Refusal(403, "Forbidden: bot was blocked by the user")
            if kind == "outage":
                return web.Response(status=503, text="<h1>Service Unavailable</h1>", content_type="text/html")
            result = None if kind == "drop_before" else await self._methods[name](form)
        except Refusal as refusal:
            if isinstance(refusal, Violation):
                self.violations.append(f"{name}: {refusal.body['description']}")
            return web.json_response(refusal.body, status=refusal.status)
        if kind == "hang_after":
            await asyncio.Event().wait()
        if kind in ("drop_before", "drop_after") and request.transport:
            request.transport.abort()
        return web.json_response({"ok": True, "result": result})

    def _place(self, form: Json) -> Place:
        place = Place(form.get("chat_id", ""), form.get("message_thread_id", ""))
        if not re.fullmatch(r"-?\d+", place.room) or not (
            int(place.room) in PEOPLE or int(place.room) in ROOMS
        ):
            raise Refusal(400, "Bad Request: chat not found")
        if new_room := self._moved.get(place.room):
            raise Refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=int(new_room))
        if place.thread and place not in self._topics:
            raise Violation("message thread not found")
        return place

    async def _get_me(self, form: Json) -> Json:
        return BOT | {"can_join_groups": True, "can_read_all_group_messages": not self.privacy}

    async def _send_message(self, form: Json) -> Json:
        place, text = self._place(form), form.get("text", "")
        entities, markup = json.loads(form.get("entities", "[]")), json.loads(form.get("reply_markup", "{}"))
        if "parse_mode" in form:
            raise Violation("this fake reads entities, not parse_mode")
        check_text(text, entities)
        buttons = read_buttons(markup)
        message = self.message(place, BOT, text=text, entities=entities, reply_markup=markup)
        self.posts.append(Post(_id(message), place, text, buttons, pings(text, entities)))
        return message

    async def _send_chat_action(self, form: Json) -> bool:
        self.typing.append(self._place(form))
        return True

    async def _answer_callback_query(self, form: Json) -> bool:
        if len(form.get("text", "")) > 200:
            raise Violation("MESSAGE_TOO_LONG")
        if form.get("callback_query_id") not in self.unanswered_presses:
            raise Refusal(400, "Bad Request: query is too old or query ID is invalid")
        self.unanswered_presses.remove(form["callback_query_id"])
        return True


def _id(message: Json) -> str:
    return f"{message['chat']['id']}:{message['message_id']}"
