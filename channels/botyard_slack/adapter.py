import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing
from datetime import datetime

from botyard.channel import (
    Attachment,
    Channel,
    Diagnosis,
    Host,
    MenuItem,
    Outgoing,
    Place,
    Preview,
    Remark,
    tables_as_text,
    utf16_length,
)
from botyard_slack.api import FEATURE_OFF, Api, Identity, MissingScope, Refused, channel_errors
from botyard_slack.cursors import Cursors
from botyard_slack.diagnosis import diagnose
from botyard_slack.files import Files
from botyard_slack.history import History
from botyard_slack.intake import Intake
from botyard_slack.people import People
from botyard_slack.previews import Previews
from botyard_slack.reader import Reader, is_direct
from botyard_slack.rendering import address, render, without_pings
from botyard_slack.settings import SlackSettings
from botyard_slack.transports import Socket, bolt_app, webhook


class SlackChannel(Channel[SlackSettings]):
    text_limit = 12_000
    has_buttons = True
    typing_lasts = 60
    download_limit = upload_limit = 1_000_000_000

    _api: Api
    _me: Identity
    _reader: Reader
    _history: History
    _previews: Previews
    _files: Files

    def __init__(self, settings: SlackSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._opened = AsyncExitStack()
        self._shows_status = True

    async def _sign_in(self) -> None:
        self._api = Api(self.settings)
        self._opened.push_async_callback(self._api.aclose)
        self._me = await self._api.identify()
        people = People(self._api, self.host)
        self._opened.callback(people.close)
        self._reader = Reader(self._me, people)
        self._history = History(self._api, self._me, self._reader)
        self._previews = Previews(self._api, self._me, self.host, people, self._reader)
        self._files = Files(self._api, self.host, self._history)

    async def stand_by(self) -> None:
        if self.settings.app_token.get_secret_value():
            await self._sign_in()
            self.host.ready(self._me.label)
            await asyncio.Event().wait()
        else:
            await self.run()  # Over HTTP every node takes events, and so has gaps of its own to fill.

    async def run(self) -> None:
        await self._sign_in()
        cursors = Cursors(await self.host.checkpoints())
        intake = Intake(self.settings, self.host, self._api, self._reader, cursors)
        app = bolt_app(self._api, self.settings.signing_secret.get_secret_value(), intake.take, self.host)

        if app_token := self.settings.app_token.get_secret_value():
            socket = Socket(app, app_token, self.host, on_connect=cursors.open_recent_gaps)
            self._opened.push_async_callback(socket.close)
            await socket.connect()
            duties = [intake.fill_gaps, socket.watch]
        else:
            cursors.open_recent_gaps()
            await self.host.serve_webhook(webhook(app))
            duties = [intake.fill_gaps]

        self.host.ready(self._me.label)
        try:
            async with asyncio.TaskGroup() as tasks:
                for duty in duties:
                    tasks.create_task(duty())
        except ExceptionGroup as failed:
            raise failed.exceptions[0] from None

    async def close(self) -> None:
        await self._opened.aclose()

    async def send(self, message: Outgoing) -> str:
        if message.file:
            return await self._files.share(message, message.file)
        with channel_errors(posting=True):
            posted = await self._api.client.chat_postMessage(**address(message.place), **render(message))
        return str(posted["ts"])

    async def find_sent(self, message: Outgoing) -> str | None:
        if message.file:
            return await self._files.find_shared(message)
        return await self._history.find_message(message.place, message.key, message.created_at)

    def preview_pace(self, place: Place) -> float:
        return self._previews.pace(place)

    async def show(self, preview: Preview) -> str:
        return await self._previews.show(preview)

    async def find_shown(self, preview: Preview, since: datetime) -> str | None:
        return await self._history.find_preview(preview, since)

    async def finish(self, handle: str, message: Outgoing) -> str:
        return await self._previews.finish(handle, message)

    async def withdraw(self, place: Place, handle: str) -> None:
        await self._previews.withdraw(place, handle)

    async def download(self, file: Attachment, most_bytes: int) -> bytes:
        return await self._files.download(file, most_bytes)

    async def earlier(self, place: Place, before: str, count: int) -> list[Remark]:
        return await self._history.earlier(place, before, count)

    def thread_under(self, room: str, message_id: str) -> str:
        return "" if is_direct(room) else message_id

    def link(self, place: Place, person: str = "") -> str | None:
        if is_direct(place.room):
            return f"{self._me.url}team/{person}" if person else None
        root = f"/p{place.thread.replace('.', '')}" if place.thread else ""
        return f"{self._me.url}archives/{place.room}{root}"

    async def set_menu(self, commands: Sequence[MenuItem]) -> None:
        # Only the app's manifest can declare slash commands. The names are needed to read them.
        self._reader.commands = {command.name for command in commands}

    async def diagnose(self) -> list[Diagnosis]:
        async with aclosing(Api(self.settings)) as api:
            return await diagnose(api, self.settings.app_token.get_secret_value())

    async def typing(self, place: Place, active: bool) -> None:
        if not (place.thread and self._shows_status):  # Only a thread can have a status.
            return
        try:
            with channel_errors():
                await self._api.client.agents_sessions_setStatus(
                    channel_id=place.room, thread_ts=place.thread, status="processing" if active else "active"
                )
        except MissingScope:
            self._shows_status = False
        except Refused as refusal:
            if refusal.code not in FEATURE_OFF:
                raise
            self._shows_status = False

    async def direct_place(self, person: str) -> Place:
        with channel_errors():
            opened = await self._api.client.conversations_open(users=person)
        return Place(opened["channel"]["id"])

    def prepare(self, markdown: str) -> str:
        return tables_as_text(markdown)

    def measure(self, markdown: str) -> int:
        # Slack does not say in which unit it counts, so this is the larger of the likely two.
        return utf16_length(without_pings(markdown))

    def pace(self, place: Place) -> tuple[int, float]:
        return 3, 3  # One a second, and Slack tolerates short bursts.
