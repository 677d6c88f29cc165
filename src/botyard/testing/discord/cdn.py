"""The fake's file host, whose links are signed and expire."""

import re
from urllib.parse import quote

from aiohttp import web

from botyard.channel import Upload
from botyard.testing.discord.world import Json, World
from botyard.testing.server import LoopbackServer

LINK_SECONDS = 24 * 60 * 60
VOICE = "audio/ogg"


class Cdn:
    def __init__(self, server: LoopbackServer, world: World) -> None:
        self._server = server
        self._world = world
        self._files: dict[str, tuple[Json, Upload]] = {}
        server.app.router.add_get("/attachments/{id}/{name}", self._serve)

    def attach(self, file: Upload) -> Json:
        attachment: Json = {
            "id": self._world.new_id(),
            "filename": re.sub(r"\s", "_", file.name),
            "content_type": file.media_type
            + ("; charset=utf-8" if file.media_type.startswith("text/") else ""),
            "size": len(file.content),
        }
        if file.media_type == VOICE:
            attachment |= {"duration_secs": 1.0, "waveform": "AAAA"}
        self._files[attachment["id"]] = attachment, file
        self._sign(attachment)
        return attachment

    def renew_links(self) -> None:
        """A message that is fetched comes with fresh links. Those given out before expire all the same."""
        for attachment, _ in self._files.values():
            self._sign(attachment)

    def _sign(self, attachment: Json) -> None:
        path = f"/attachments/{attachment['id']}/{quote(attachment['filename'], safe='')}"
        expiry = int(self._world.clock.now().timestamp()) + LINK_SECONDS
        attachment["url"] = attachment["proxy_url"] = f"{self._server.url}{path}?ex={expiry:x}"

    async def _serve(self, request: web.Request) -> web.Response:
        expired = int(request.query.get("ex", "0"), 16) < self._world.clock.now().timestamp()
        if expired or request.match_info["id"] not in self._files:
            return web.Response(status=404, text="This content is no longer available.")
        return web.Response(body=self._files[request.match_info["id"]][1].content)
