"""Fetching people's files, and sharing the bot's."""

import aiohttp
from yarl import URL

from botyard.channel import (
    Attachment,
    Host,
    OutcomeUnknown,
    Outgoing,
    Place,
    RateLimited,
    TooLarge,
    Unavailable,
    Undeliverable,
    Upload,
)
from botyard_slack.api import Api, MissingScope, channel_errors, scope_may_be_missing
from botyard_slack.history import History
from botyard_slack.rendering import render_caption

FILE_HOSTS = (URL("https://files.slack.com"), URL("https://files.slack-gov.com"))
TRANSFER = aiohttp.ClientTimeout(total=600, connect=10, sock_read=60)


class Files:
    def __init__(self, api: Api, host: Host, history: History) -> None:
        self._api = api
        self._host = host
        self._history = history

    async def download(self, file: Attachment, most_bytes: int) -> bytes:
        too_large = TooLarge(f"{file.name} is over {most_bytes:,} bytes.")
        with scope_may_be_missing(), channel_errors():
            # Asked for each time: an event from a Slack Connect room gives only the file's id.
            details = (await self._api.client.files_info(file=file.handle))["file"]
            if details.get("size", 0) > most_bytes:
                raise too_large
            url = URL(details.get("url_private_download") or details.get("url_private", ""))
            if not self._is_slacks(url):
                raise Undeliverable(f"{file.name} is not kept by Slack, so the bot cannot fetch it.")
            # On a redirect to another host, aiohttp leaves the token behind.
            token = {"Authorization": f"Bearer {self._api.client.token}"}
            content = bytearray()
            async with self._api.session.get(url, headers=token, timeout=TRANSFER) as response:
                _check(response, file.name)
                async for piece in response.content.iter_any():
                    content += piece
                    if len(content) > most_bytes:
                        raise too_large
            if response.content_type == "text/html" and len(content) != details.get("size"):
                raise MissingScope("files:read")  # This is Slack's login page, which comes with a 200.
        return bytes(content)

    async def share(self, message: Outgoing, file: Upload) -> str:
        """Returns the file's id, since Slack makes the message only later."""
        client, place = self._api.client, message.place
        with scope_may_be_missing():
            with channel_errors():
                slot = await client.files_getUploadURLExternal(filename=file.name, length=len(file.content))
                upload = self._api.session.post(slot["upload_url"], data=file.content, timeout=TRANSFER)
                async with upload as response:
                    _check(response, file.name)
            # Nobody sees the file before the next call, whose message can carry no metadata to know it by.
            await self._host.save({_last_upload(place): f"{message.key} {slot['file_id']}"})
            with channel_errors(posting=True):
                await client.files_completeUploadExternal(
                    files=[{"id": slot["file_id"], "title": file.name}],
                    channel_id=place.room,
                    thread_ts=place.thread or None,
                    initial_comment=render_caption(message) or None,
                )
        return str(slot["file_id"])

    async def find_shared(self, message: Outgoing) -> str | None:
        saved = (await self._host.checkpoints()).get(_last_upload(message.place), "")
        key, _, file_id = saved.partition(" ")
        if key != message.key:
            return None
        if await self._history.has_file(message.place, file_id, message.created_at):
            return file_id
        raise OutcomeUnknown("The file is not in the chat, but Slack may still be processing it.")

    def _is_slacks(self, url: URL) -> bool:
        return url.absolute and url.origin() in (*FILE_HOSTS, URL(self._api.client.base_url).origin())


def _last_upload(place: Place) -> str:
    return f"upload:{place.room}/{place.thread}"


def _check(response: aiohttp.ClientResponse, name: str) -> None:
    if response.status == 429:
        raise RateLimited(float(response.headers.get("Retry-After", 1)))
    if response.status != 200:
        failure = Unavailable if response.status >= 500 else Undeliverable
        raise failure(f"Slack's file host answered HTTP {response.status} for {name}.")
