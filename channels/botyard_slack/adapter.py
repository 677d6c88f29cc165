import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta

from botyard.channel import (
    Channel,
    Host,
    OutcomeUnknown,
    Outgoing,
    Place,
    Undeliverable,
    tables_as_text,
    utf16_length,
)
from botyard_slack.api import Api, Identity, MissingScope, Refused, channel_errors
from botyard_slack.cursors import Cursors
from botyard_slack.intake import Intake
from botyard_slack.markup import key_of, render, without_pings
from botyard_slack.people import People
from botyard_slack.reader import Reader
from botyard_slack.settings import SlackSettings
from botyard_slack.transports import Socket, bolt_app, webhook

CLOCK_SKEW = timedelta(minutes=5)
_STATUS_IS_OFF = {"feature_disabled", "not_agent_app", "not_authorized", "unknown_method"}


class SlackChannel(Channel[SlackSettings]):
    text_limit = 12_000
    has_buttons = True
    typing_lasts = 60

    _api: Api
    _me: Identity

    def __init__(self, settings: SlackSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._opened = AsyncExitStack()
        self._shows_status = True

    async def run(self) -> None:
        self._api = Api(self.settings)
        self._opened.push_async_callback(self._api.close)
        self._me = await self._api.identify()
        people = People(self._api, self.host)
        self._opened.callback(people.close)
        cursors = Cursors(await self.host.checkpoints())
        intake = Intake(self.host, self._api, Reader(self._me, people), cursors)
        app = bolt_app(self._api, self.settings.signing_secret.get_secret_value(), intake.take)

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
        with channel_errors(posting=True):
            posted = await self._api.client.chat_postMessage(**render(message))
        return str(posted["ts"])

    async def find_sent(self, message: Outgoing) -> str | None:
        earliest = (message.created_at - CLOCK_SKEW).timestamp()
        unmarked = False
        try:
            async for page in self._api.pages(message.place):
                for posted in filter(self._me.wrote, page):
                    if key_of(posted) == message.key:
                        return str(posted["ts"])
                    unmarked |= key_of(posted) is None and float(posted["ts"]) >= earliest
                if not message.place.thread and page and float(page[-1]["ts"]) < earliest:
                    break
        except (MissingScope, Undeliverable) as error:
            raise OutcomeUnknown(f"Cannot check whether the message arrived. {error}") from error
        if unmarked:
            raise OutcomeUnknown("One of the bot's recent messages has no metadata to know it by.")
        return None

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
            if refusal.code not in _STATUS_IS_OFF:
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
