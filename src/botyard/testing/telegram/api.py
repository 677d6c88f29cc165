"""The side of the fake that a bot sees."""

import json
import re
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from typing import Any

from aiohttp import web

from botyard.channel import Place, Upload
from botyard.testing.platform import FakePlatform, Fault, Post
from botyard.testing.telegram.answers import answer, refuse
from botyard.testing.telegram.delivery import Delivery
from botyard.testing.telegram.files import Files, read_upload
from botyard.testing.telegram.rules import (
    Json,
    Refusal,
    Violation,
    pings,
    read_buttons,
    read_commands,
    read_text,
)

BOT = {"id": 7_000_000_001, "is_bot": True, "first_name": "Yard", "username": "YardBot"}
TOKEN = f"{BOT['id']}:fake-telegram-token"
PEOPLE = range(5_000_000_001, 5_001_000_000)
ROOMS = range(-1_002_000_000_001, -1_002_001_000_000, -1)


class BotApi(FakePlatform):
    def __init__(self, *, privacy: bool) -> None:
        super().__init__()
        self.privacy = privacy
        self.joins_groups = True
        self.takes_drafts = True
        self.delivery = Delivery()
        self.files = Files()
        self.messages: dict[str, Json] = {}
        """Every message by its id, in the Bot API's form."""
        self.drafts: dict[Place, Json] = {}
        """The request for each draft that is showing. A message from the bot ends it."""
        self.unanswered_presses: set[str] = set()
        self.poll_faults: deque[Fault] = deque()
        """Like `faults`, for `getUpdates`."""
        self.download_faults: deque[Fault] = deque()
        """Likewise for fetching a file's bytes."""
        self._numbers: defaultdict[str, count[int]] = defaultdict(lambda: count(2))
        self._topics: dict[Place, Json] = {}
        self._moved: dict[str, str] = {}
        self._methods: dict[str, Callable[[Json], Awaitable[object]]] = {
            "getme": self._get_me,
            "getupdates": self.delivery.get_updates,
            "getwebhookinfo": self.delivery.get_webhook_info,
            "setwebhook": self.delivery.set_webhook,
            "deletewebhook": self.delivery.set_webhook,
            "sendmessage": self._send_message,
            "sendphoto": partial(self._send_file, "photo"),
            "senddocument": partial(self._send_file, "document"),
            "sendmessagedraft": self._send_message_draft,
            "editmessagetext": self._edit_message_text,
            "deletemessage": self._delete_message,
            "sendchataction": self._send_chat_action,
            "answercallbackquery": self._answer_callback_query,
            "getfile": self.files.get_file,
            "getchatmember": self._get_chat_member,
            "setmycommands": self._set_my_commands,
        }
        self.app.router.add_post("/bot{token}/{method}", self._serve)
        self.app.router.add_get("/file/bot{token}/files/{id}", self._serve_file)

    async def __aexit__(self, *details: object) -> None:
        await super().__aexit__(*details)
        await self.delivery.stop()

    def user(self, person: int) -> Json:
        return {"id": PEOPLE[person - 1], "is_bot": False, "first_name": "Person", "last_name": str(person)}

    def message(self, place: Place, author: Json, **fields: Any) -> Json:
        """Make a message without delivering it. As on Telegram, empty fields are left out."""
        message = {
            "message_id": next(self._numbers[place.room]),
            "date": int(time.time()),
            "chat": self._chat(place),
            "from": author,
        }
        if place.thread:
            topic = {"message_thread_id": int(place.thread), "is_topic_message": True}
            fields = {**topic, "reply_to_message": self._topics.get(place), **fields}
        message |= {name: value for name, value in fields.items() if value}
        self.messages[id_of(message)] = message
        return message

    def _chat(self, place: Place) -> Json:
        number = int(place.room)
        if number in ROOMS:
            return {"id": number, "type": "supergroup", "title": "Room"}
        return {
            "id": number,
            "type": "private",
            "first_name": "Person",
            "last_name": str(number - PEOPLE[0] + 1),
        }

    async def _serve(self, request: web.Request) -> web.Response:
        name = request.match_info["method"].lower()
        if request.match_info["token"] != TOKEN:
            return refuse(Refusal(401, "Unauthorized"))
        if name not in self._methods:
            return refuse(Refusal(404, "Not Found"))
        form = dict(await request.post())
        return await answer(request, self._faults_for(name), partial(self._call, name, form))

    async def _call(self, name: str, form: Json) -> web.Response:
        try:
            return web.json_response({"ok": True, "result": await self._methods[name](form)})
        except Refusal as refusal:
            if isinstance(refusal, Violation):
                self.violations.append(f"{name}: {refusal.body['description']}")
            return refuse(refusal)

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

    def _faults_for(self, method: str) -> deque[Fault]:
        if method in ("sendmessage", "sendphoto", "senddocument"):
            return self.faults
        if method in ("sendmessagedraft", "editmessagetext"):
            return self.edit_faults
        return self.poll_faults if method == "getupdates" else deque()

    async def _serve_file(self, request: web.Request) -> web.Response:
        if request.match_info["token"] != TOKEN:
            return refuse(Refusal(404, "Not Found"))
        return await answer(
            request, self.download_faults, partial(self.files.serve, request.match_info["id"])
        )

    async def _get_me(self, form: Json) -> Json:
        return BOT | {"can_join_groups": self.joins_groups, "can_read_all_group_messages": not self.privacy}

    async def _get_chat_member(self, form: Json) -> Json:
        if int(form["user_id"]) not in PEOPLE:
            raise Refusal(400, "Bad Request: member not found")
        return {"status": "member", "user": self.user(PEOPLE.index(int(form["user_id"])) + 1)}

    async def _set_my_commands(self, form: Json) -> bool:
        self.menu[:] = [command["command"] for command in read_commands(form)]
        return True

    async def _send_message(self, form: Json) -> Json:
        place, (text, entities), markup = self._place(form), read_text(form), _markup(form)
        return self._post(place, self.message(place, BOT, text=text, entities=entities, reply_markup=markup))

    async def _send_file(self, kind: str, form: Json) -> Json:
        place, (caption, entities) = self._place(form), read_text(form, "caption", may_be_empty=True)
        file = read_upload(kind, form)
        fields = self.files.fields(kind, file)
        return self._post(
            place, self.message(place, BOT, caption=caption, caption_entities=entities, **fields), file
        )

    def _post(self, place: Place, message: Json, file: Upload | None = None) -> Json:
        self.drafts.pop(place, None)
        self.posts.append(self._shown(place, message, file))
        return message

    def _shown(self, place: Place, message: Json, file: Upload | None = None) -> Post:
        text = message.get("text") or message.get("caption", "")
        entities = message.get("entities") or message.get("caption_entities", [])
        buttons = read_buttons(message.get("reply_markup", {}))
        self.history.append(Post(id_of(message), place, text, buttons, pings(text, entities), file))
        return self.history[-1]

    async def _send_message_draft(self, form: Json) -> bool:
        place, (text, entities) = self._place(form), read_text(form, may_be_empty=True)
        if int(place.room) in ROOMS:
            raise Violation("TEXTDRAFT_PEER_INVALID")
        if not int(form.get("draft_id", 0)):
            raise Violation("RANDOM_ID_INVALID")
        if not self.takes_drafts:
            raise Refusal(400, "Bad Request: TEXTDRAFT_PEER_INVALID")
        self.drafts[place] = form
        self.history.append(Post(f"draft:{form['draft_id']}", place, text, pings=pings(text, entities)))
        return True

    async def _edit_message_text(self, form: Json) -> Json:
        post, (text, entities) = self._own_post(form, "edit"), read_text(form)
        if post.file:
            raise Violation("there is no text in the message to edit")
        before = self.messages[post.id]
        edited = before | {"text": text, "entities": entities, "reply_markup": _markup(form)}
        edited = {name: value for name, value in edited.items() if value}
        if edited == before:
            raise Refusal(400, "Bad Request: message is not modified")
        self.messages[post.id] = edited
        self.posts[self.posts.index(post)] = self._shown(post.place, edited)
        return edited

    async def _delete_message(self, form: Json) -> bool:
        post = self._own_post(form, "delete")
        self.posts.remove(post)
        del self.messages[post.id]
        return True

    def _own_post(self, form: Json, action: str) -> Post:
        wanted = f"{self._place(form).room}:{form.get('message_id')}"
        for post in reversed(self.posts):
            if post.id == wanted:
                return post
        raise Refusal(400, f"Bad Request: message to {action} not found")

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


def id_of(message: Json) -> str:
    return f"{message['chat']['id']}:{message['message_id']}"


def _markup(form: Json) -> Json:
    markup: Json = json.loads(form.get("reply_markup", "{}"))
    return markup if read_buttons(markup) else {}
