"""The fake's command menu, and the presses and commands that a bot must answer."""

from enum import IntEnum

from aiohttp import web

from botyard.testing.discord.gateway import Gateway, Intent
from botyard.testing.discord.limits import UPLOAD_LIMIT, broken_limits, broken_menu_limits, pings
from botyard.testing.discord.rest import BASE, Refusal, Rest, json_response
from botyard.testing.discord.world import BOT, SERVER, Json, Kind, MessageFlag, MessageType, Room, user
from botyard.testing.platform import FakePlatform, Post

INTERACTION_SECONDS = 3


class InteractionType(IntEnum):
    COMMAND = 2
    PRESS = 3


class Answer(IntEnum):
    MESSAGE = 4
    THINKING = 5
    NOTHING_YET = 6


class Interactions:
    def __init__(self, platform: FakePlatform, gateway: Gateway, rest: Rest) -> None:
        self.commands: list[Json] = []
        self.answered: dict[str, bool] = {}
        """Each press and command by id, and whether the bot has answered it."""
        self.notices: list[Post] = []
        """The answers that only their person sees. They are not among the platform's posts."""
        self._platform = platform
        self._gateway = gateway
        self._world = gateway.world
        self._rest = rest
        self._asked: dict[str, tuple[InteractionType, Room]] = {}
        platform.app.add_routes(
            [
                web.get(BASE + f"/applications/{BOT}/commands", self._list),
                web.put(BASE + f"/applications/{BOT}/commands", self._overwrite),
                web.post(BASE + "/interactions/{interaction}/{token}/callback", self._callback),
            ]
        )

    def press(self, room: Room, person: str, message_id: str, value: str) -> str:
        fields = {"data": {"component_type": 2, "custom_id": value}, "message": room.find(message_id)}
        return self._begin(InteractionType.PRESS, room, person, fields)

    def command(self, room: Room, person: str, name: str, arguments: str) -> str:
        command = next((command for command in self.commands if command["name"] == name), None)
        if command is None or (arguments and "options" not in command):
            raise LookupError(f"The bot's menu does not offer /{name} {arguments}")
        data = {"id": command["id"], "type": 1, "name": name}
        if arguments:
            data["options"] = [{"type": 3, "name": command["options"][0]["name"], "value": arguments}]
        return self._begin(InteractionType.COMMAND, room, person, {"data": data})

    def _begin(self, kind: InteractionType, room: Room, person: str, fields: Json) -> str:
        id = self._world.new_id()
        interaction = fields | {
            "id": id,
            "application_id": BOT,
            "type": kind,
            "token": f"interaction-{id}",
            "version": 1,
            "attachment_size_limit": UPLOAD_LIMIT,
            "app_permissions": str(self._world.permissions.value),
            "channel": room.json(),
            "channel_id": room.id,
        }
        if room.kind is Kind.DIRECT:
            interaction["user"] = user(person)
        else:
            interaction |= {"guild_id": SERVER, "member": self._world.member(person) | {"user": user(person)}}
        self.answered[id] = False
        self._asked[id] = kind, room
        self._gateway.dispatch("INTERACTION_CREATE", interaction)
        return id

    async def _list(self, request: web.Request) -> web.Response:
        return json_response(self.commands)

    async def _overwrite(self, request: web.Request) -> web.Response:
        commands = await request.json()
        if problem := next(broken_menu_limits(commands), None):
            raise self._rest.violation(problem)
        self.commands = [
            {"id": self._world.new_id(), "application_id": BOT, "type": 1, "nsfw": False}
            | {key: value for key, value in command.items() if value != []}
            for command in commands
        ]
        self._platform.menu[:] = [command["name"] for command in commands]
        return json_response(self.commands)

    async def _callback(self, request: web.Request) -> web.Response:
        id, body = request.match_info["interaction"], await request.json()
        if self.answered.get(id):
            raise Refusal(400, 40060, "Interaction has already been acknowledged.")
        if id not in self.answered or self._world.seconds_since(id) > INTERACTION_SECONDS:
            raise Refusal(404, 10062, "Unknown interaction")
        kind, room = self._asked[id]
        match body["type"]:
            case Answer.NOTHING_YET if kind is InteractionType.COMMAND:
                raise self._rest.violation("only a press can be answered with nothing")
            case Answer.THINKING:
                self._show(room, body.get("data", {}) | {"content": "Botyard is thinking…"})
            case Answer.MESSAGE:
                self._show(room, body["data"])
        self.answered[id] = True
        return json_response({"interaction": {"id": id, "type": kind}})

    def _show(self, room: Room, body: Json) -> None:
        if problem := next(broken_limits(body), None):
            raise self._rest.violation(problem)
        message = self._world.message(room, user(BOT), body["content"])
        message |= {"type": MessageType.COMMAND, "flags": body.get("flags", 0)}
        post = Post(message["id"], room.place, body["content"], pings=pings(body))
        if message["flags"] & MessageFlag.EPHEMERAL:
            self.notices.append(post)
            # Discord names no server on these, wherever they are shown.
            self._gateway.dispatch("MESSAGE_CREATE", message, Intent.DIRECT_MESSAGES)
        else:
            self._gateway.add_message(room, message)
            self._platform.posts.append(post)
            self._platform.history.append(post)
