import asyncio
import hmac
import json
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus
from typing import Any

from aiogram import Bot
from aiogram.client.telegram import PRODUCTION, TelegramAPIServer
from aiogram.methods import TelegramMethod
from aiogram.types import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions
from aiogram.utils.token import TokenValidationError

from botyard.channel import (
    Button,
    Channel,
    ChannelError,
    Host,
    Incoming,
    Misconfigured,
    OutcomeUnknown,
    Outgoing,
    Place,
    RateLimited,
    Unavailable,
    Undeliverable,
    WebhookRequest,
    WebhookResponse,
    backoff,
    tables_as_text,
    utf16_length,
)
from botyard_telegram.formatting import Rendering
from botyard_telegram.session import ANSWER_SECONDS, COPY_THE_TOKEN, BadRequest, Session
from botyard_telegram.settings import TelegramSettings
from botyard_telegram.updates import Update, User, message_id

UPDATE_KINDS = ["message", "callback_query", "my_chat_member"]
POLL_SECONDS = 25
COURTESY_SECONDS = 5
"""How long to wait on a request whose failure does no harm."""
MOST_ENTITIES = 100
"""Telegram is reported to drop a message's formatting, links included, beyond this many."""
ROW_LETTERS = 24
"""Buttons share a row while their labels come to no more than this."""


class GetRawUpdates(TelegramMethod[list[dict[str, Any]]]):
    """aiogram's own `GetUpdates` fails a whole batch over one update that it cannot parse."""

    __returning__ = list[dict[str, Any]]
    __api_method__ = "getUpdates"

    offset: int | None
    timeout: int = POLL_SECONDS
    allowed_updates: list[str] = UPDATE_KINDS


class TelegramChannel(Channel[TelegramSettings]):
    text_limit = 4_096
    has_buttons = True
    typing_lasts = 4

    def __init__(self, settings: TelegramSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._session = Session(
            api=TelegramAPIServer.from_base(settings.api_url) if settings.api_url else PRODUCTION
        )
        self._warn_of_privacy = False

    @cached_property
    def _bot(self) -> Bot:
        try:
            return Bot(self.settings.token.get_secret_value(), self._session)
        except TokenValidationError:
            raise Misconfigured(f"the token does not look like 123456:ABC-xyz. {COPY_THE_TOKEN}") from None

    async def run(self) -> None:
        try:
            me = await self._bot.get_me()
            self._me = User(id=me.id, username=me.username or "")
            self._warn_of_privacy = not me.can_read_all_group_messages
            await (self._set_webhook() if self.settings.webhook_url else self._require_no_webhook())
        except OutcomeUnknown as error:
            raise Unavailable(str(error)) from None
        self.host.ready(f"@{me.username}")
        await (asyncio.Event().wait() if self.settings.webhook_url else self._poll())

    async def close(self) -> None:
        await self._session.close()

    async def _require_no_webhook(self) -> None:
        if (await self._bot.get_webhook_info()).url:
            raise Misconfigured(
                "this bot has a webhook, so it cannot poll. Set `webhook_url` to use one, or remove it with: "
                "curl https://api.telegram.org/bot$TELEGRAM_BOT_TOKEN/deleteWebhook"
            )

    async def _poll(self) -> None:
        """A poll's offset confirms every update below it, so it passes only those that are committed."""
        offset, failures = None, 0
        while True:
            try:
                updates = await self._bot(GetRawUpdates(offset=offset), POLL_SECONDS + ANSWER_SECONDS)
                # An offset is not kept once it has been heard: after a quiet week, ids start anywhere.
                offset = None
                if updates:
                    await self._take(*updates)
                    offset = updates[-1]["update_id"] + 1
                failures = 0
            except Misconfigured:
                raise
            except Exception as error:
                failures += 1
                wait = error.retry_after if isinstance(error, RateLimited) else backoff(failures)
                self.host.warn(f"could not take updates, trying again in {wait:g} s: {error}")
                await self.host.clock.sleep(wait)

    async def _set_webhook(self) -> None:
        await self.host.serve_webhook(self._on_webhook)
        try:
            await self._bot.set_webhook(
                self.settings.webhook_url,
                allowed_updates=UPDATE_KINDS,
                secret_token=self.settings.secret_token(),
            )
        except BadRequest as error:
            advice = "It must be a public HTTPS address on port 443, 80, 88 or 8443."
            raise Misconfigured(f'Telegram refused `webhook_url` with "{error}". {advice}') from None

    async def _on_webhook(self, request: WebhookRequest) -> WebhookResponse:
        offered = request.headers.get("x-telegram-bot-api-secret-token", "")
        if not (offered.isascii() and hmac.compare_digest(offered, self.settings.secret_token())):
            return WebhookResponse(HTTPStatus.UNAUTHORIZED)
        try:
            update = json.loads(request.body)
        except ValueError:
            return WebhookResponse(HTTPStatus.BAD_REQUEST)
        try:
            await self._take(update)
        except Exception as error:
            self.host.warn(f"could not take an update, so Telegram will send it again: {error}")
            return WebhookResponse(HTTPStatus.INTERNAL_SERVER_ERROR)
        return WebhookResponse()

    async def _take(self, *raw_updates: object) -> None:
        """Commit what some updates mean. It raises only if they should come again."""
        taken: list[Update] = []
        events: list[Incoming] = []
        for raw in raw_updates:
            try:
                update = Update.model_validate(raw)
                event = update.incoming(self._me)
            except ValueError as error:
                self.host.warn(f"skipped an update that could not be read ({type(error).__name__})")
                continue
            taken.append(update)
            if update.message and update.message.move:
                await self.host.receive(*events)  # They were said in the old room.
                events.clear()
                await self.host.room_moved(*update.message.move)
            if event:
                events.append(event)
        await self.host.receive(*events)
        for update in taken:
            await self._follow_up(update)

    async def _follow_up(self, update: Update) -> None:
        if update.callback_query:
            # This only stops the button's spinner, and is refused if the press is old.
            with suppress(ChannelError):
                await self._bot.answer_callback_query(
                    update.callback_query.id, request_timeout=COURTESY_SECONDS
                )
        if self._warn_of_privacy and update.my_chat_member and update.my_chat_member.is_plain_member_of_group:
            self._warn_of_privacy = False
            self.host.warn(
                f"privacy mode hides mentions in group {update.my_chat_member.chat.id}. Make the bot an "
                "admin there, or turn privacy off with /setprivacy at @BotFather and add the bot again."
            )

    async def send(self, message: Outgoing) -> str:
        formatted = Rendering(message.text)
        try:
            return await self._post(message, formatted)
        except BadRequest:
            # No code marks a refusal as being about formatting, so leaving it out is the way to know.
            if not formatted.entities:
                raise
            return await self._post(message, Rendering(message.text, plain=True))

    async def _post(self, message: Outgoing, rendering: Rendering) -> str:
        sent = await self._bot.send_message(
            message.place.room,
            rendering.text,
            message_thread_id=_topic(message.place),
            entities=rendering.entities or None,
            reply_markup=_keyboard(message.buttons),
            # A preview would have Telegram fetch any address that a model writes.
            link_preview_options=LinkPreviewOptions(is_disabled=True),
        )
        return message_id(sent.chat.id, sent.message_id)

    async def typing(self, place: Place, active: bool) -> None:
        if active:
            await self._bot.send_chat_action(
                place.room, "typing", message_thread_id=_topic(place), request_timeout=COURTESY_SECONDS
            )

    async def direct_place(self, person: str) -> Place:
        if not person.isdecimal():
            raise Undeliverable(f"'{person}' is not a Telegram user id, which is a positive number")
        return Place(person)

    def prepare(self, markdown: str) -> str:
        return tables_as_text(markdown)

    def measure(self, markdown: str) -> int:
        """The plain form is the longer one, and must fit too."""
        crowding = len(Rendering(markdown).entities) * self.text_limit // MOST_ENTITIES
        return max(utf16_length(Rendering(markdown, plain=True).text), crowding)

    def pace(self, place: Place) -> tuple[int, float]:
        return (5, 5) if place.room.isdecimal() else (20, 60)


def _topic(place: Place) -> int | None:
    if place.thread and not place.thread.isdecimal():
        raise Undeliverable(f"'{place.thread}' is not a Telegram topic id, which is a number")
    return int(place.thread) if place.thread else None


def _keyboard(buttons: tuple[Button, ...]) -> InlineKeyboardMarkup | None:
    keys = [InlineKeyboardButton(text=button.label, callback_data=button.value) for button in buttons]
    one_row = len(keys) <= 4 and sum(len(key.text) for key in keys) <= ROW_LETTERS
    return (
        InlineKeyboardMarkup(inline_keyboard=[keys] if one_row else [[key] for key in keys]) if keys else None
    )
