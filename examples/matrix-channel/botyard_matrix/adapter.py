from contextlib import suppress
from json import dumps
from typing import Any

import aiohttp
from markdown_it import MarkdownIt
from yarl import URL

from botyard import channel
from botyard.channel import Incoming, Outgoing, Place, Sender
from botyard_matrix import Settings

FILTER = '{"room": {"timeline": {"types": ["m.room.message"], "limit": 100}}}'
MARKDOWN = MarkdownIt("js-default", {"breaks": True})  # It escapes raw HTML.


class Matrix(channel.Channel[Settings]):
    prepare = staticmethod(channel.tables_as_text)

    def __init__(self, settings: Settings, host: channel.Host) -> None:
        super().__init__(settings, host)
        self.http = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(60))

    async def run(self) -> None:
        self.me = (await self.call("GET", "account", "whoami"))["user_id"]
        if not (cursor := await self.host.checkpoints()):  # What was said before the first start is skipped.
            await self.host.save(cursor := {"since": (await self.sync({}))["next_batch"]})
        self.host.ready(self.me)
        while True:
            batch = await self.sync(cursor | {"timeout": "30000"})
            for room, news in batch.get("rooms", {}).get("join", {}).items():
                if events := news.get("timeline", {}).get("events"):
                    members = (await self.call("GET", "rooms", room, "joined_members"))["joined"]
                    await self.host.receive(*filter(None, (self.read(room, members, e) for e in events)))
            await self.host.save(cursor := {"since": batch["next_batch"]})  # Only once they are stored.

    async def sync(self, query: dict[str, str]) -> Any:
        batch = await self.call("GET", "sync", params=query | {"filter": FILTER})
        for room in batch.get("rooms", {}).get("invite", {}):
            with suppress(channel.Undeliverable):  # The invitation has been withdrawn.
                await self.call("POST", "join", room, json={})
        return batch

    def read(self, room: str, members: dict[str, Any], event: dict[str, Any]) -> Incoming | None:
        key, who, content, direct = event["event_id"], event["sender"], event["content"], len(members) == 2
        if who == self.me or not isinstance(body := content.get("body"), str) or "m.new_content" in content:
            return None  # The bot's own, redacted, or an edit.
        names = {user: member.get("display_name") or user for user, member in members.items()}
        text = body.removeprefix(f"{self.me}: ").removeprefix(f"{names.get(self.me)}: ")
        thread, asked = "" if direct else key, direct or dumps(self.me) in dumps(content.get("m.mentions"))
        match content:  # Anybody can put anything in it.
            case {"m.relates_to": {"rel_type": "m.thread", "event_id": str(root)}}:
                thread = root
        sender = Sender(who, names.get(who, who), is_bot=content.get("msgtype") == "m.notice")
        place, in_thread = Place(room, thread), thread not in ("", key)
        return Incoming(key, place, sender, text, direct, addressed=asked, in_thread=in_thread)

    async def send(self, message: Outgoing) -> str:
        html = {"format": "org.matrix.custom.html", "formatted_body": MARKDOWN.render(message.text)}
        content: dict[str, Any] = {"msgtype": "m.notice", "body": message.text, **html}
        content["m.mentions"] = {"user_ids": [message.mention] if message.mention else []}
        if message.place.thread:
            content["m.relates_to"] = {"rel_type": "m.thread", "event_id": message.place.thread}
        path = ("rooms", message.place.room, "send", "m.room.message", message.key)
        return str((await self.call("PUT", *path, json=content))["event_id"])

    async def find_sent(self, message: Outgoing) -> None:
        """Sending again is safe: the homeserver knows a repeat by its transaction id."""

    async def close(self) -> None:
        await self.http.close()

    async def call(self, method: str, *path: str, **options: Any) -> Any:
        url = URL(str(self.settings.homeserver)).joinpath("_matrix/client/v3", *path)
        headers = {"Authorization": f"Bearer {self.settings.token.get_secret_value()}"}
        try:
            async with self.http.request(method, url, headers=headers, **options) as response:
                if response.status == 429:
                    raise channel.RateLimited(float(response.headers.get("Retry-After", 5)))
                if response.status == 401:
                    raise channel.Misconfigured("the homeserver refused the token. Sign in for a new one")
                if 400 <= response.status < 500:
                    raise channel.Undeliverable(await response.text())
                response.raise_for_status()
                return await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise channel.OutcomeUnknown(f"the homeserver did not answer: {error}") from None
