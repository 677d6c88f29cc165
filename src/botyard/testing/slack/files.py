"""Slack's file host, and the methods that go with it."""

import mimetypes
from dataclasses import replace

from aiohttp import web

from botyard.channel import Upload
from botyard.testing.platform import FakePlatform
from botyard.testing.slack.chat import Chat
from botyard.testing.slack.workspace import BOT_TOKEN, Json, Refusal, Workspace, numbered

LARGEST = 1_000_000_000


class Files:
    def __init__(self, platform: FakePlatform, workspace: Workspace, chat: Chat) -> None:
        self.details: dict[str, Json] = {}
        """By id, what `files.info` says of each file."""
        self.readable = True
        """If not, the file host answers the bot's token with the login page."""
        self.moved_to: str | None = None
        """An address to which the file host redirects."""
        self._platform = platform
        self._workspace = workspace
        self._chat = chat
        self._kept: dict[str, Upload] = {}
        self._unshared: set[str] = set()

    def keep(self, file: Upload) -> Json:
        file_id = numbered("F", len(self._kept) + 1)
        url = f"{self._platform.url}/files-pri/{file_id}"
        details = {"id": file_id, "name": file.name, "mimetype": file.media_type, "size": len(file.content)}
        details.update(mode="hosted", url_private=url, url_private_download=url)
        if file.media_type == "audio/ogg":
            details.update(subtype="slack_audio")
        self._kept[file_id], self.details[file_id] = file, details
        return details

    def info(self, arguments: Json) -> Json:
        if arguments["file"] not in self.details:
            raise Refusal("file_not_found")
        return {"file": self.details[arguments["file"]]}

    def begin_upload(self, arguments: Json) -> Json:
        name, size = arguments["filename"], int(arguments["length"])
        if not size:
            raise Refusal("missing_argument")
        if size > LARGEST:
            raise Refusal("file_upload_size_restricted", "a file is over 1 GB")
        details = self.keep(Upload(name, mimetypes.guess_type(name)[0] or "application/octet-stream", b""))
        details.update(size=size)
        self._unshared.add(details["id"])
        return {"file_id": details["id"], "upload_url": f"{self._platform.url}/upload/{details['id']}"}

    def complete_upload(self, arguments: Json) -> Json:
        place = self._workspace.place(arguments["channel_id"], arguments.get("thread_ts", ""))
        [file_id] = [file["id"] for file in arguments["files"]]
        if file_id not in self._unshared or len(self._kept[file_id].content) != self.details[file_id]["size"]:
            raise Refusal("file_not_found", "an upload is completed once, after all its bytes have come")
        self._unshared.remove(file_id)
        fields = {"text": arguments.get("initial_comment", ""), "files": [self.details[file_id]]}
        self._chat.add(place, {"subtype": "file_share", **fields}, self._kept[file_id])
        return {"files": arguments["files"]}

    async def serve_upload(self, request: web.Request) -> web.Response:
        if (file_id := request.match_info["id"]) not in self._unshared:
            raise web.HTTPNotFound
        self._kept[file_id] = replace(self._kept[file_id], content=await request.read())
        return web.Response(text=f"OK - {len(self._kept[file_id].content)}")

    async def serve_download(self, request: web.Request) -> web.Response:
        if not self.readable or request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            return web.Response(
                text="<!DOCTYPE html><title>Sign in | Slack</title>", content_type="text/html"
            )
        if (file_id := request.match_info["id"]) not in self.details:
            raise web.HTTPNotFound
        if self.moved_to:
            raise web.HTTPFound(self.moved_to)
        file = self._kept[file_id]
        return web.Response(body=file.content, headers={"Content-Type": file.media_type})
