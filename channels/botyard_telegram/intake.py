"""Taking updates, by polling or by webhook."""

import asyncio
import hmac
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

from aiogram import Bot
from aiogram.methods import TelegramMethod

from botyard.channel import (
    ChannelError,
    Host,
    Incoming,
    Misconfigured,
    OutcomeUnknown,
    RateLimited,
    Unavailable,
    WebhookRequest,
    WebhookResponse,
    backoff,
)
from botyard_telegram.guide import LIFT_PRIVACY, REMOVE_WEBHOOK
from botyard_telegram.session import ANSWER_SECONDS, COURTESY_SECONDS, BadRequest
from botyard_telegram.settings import TelegramSettings
from botyard_telegram.updates import Update, User

UPDATE_KINDS = ["message", "callback_query", "my_chat_member", "stopped_message_generation"]
POLL_SECONDS = 25
USERNAMES_KEPT = 1_000


class GetRawUpdates(TelegramMethod[list[dict[str, Any]]]):
    """aiogram's own `GetUpdates` fails a whole batch over one update that it cannot parse."""

    __returning__ = list[dict[str, Any]]
    __api_method__ = "getUpdates"

    offset: int | None
    timeout: int = POLL_SECONDS
    allowed_updates: list[str] = UPDATE_KINDS


@contextmanager
def _safe_to_repeat() -> Iterator[None]:
    try:
        yield
    except OutcomeUnknown as error:
        raise Unavailable(str(error)) from None


class Intake:
    def __init__(self, bot: Bot, settings: TelegramSettings, host: Host) -> None:
        self._bot, self.settings, self.host = bot, settings, host
        self.usernames: dict[str, str] = {}
        """Of those who wrote in private most recently, by id."""

    async def run(self) -> None:
        with _safe_to_repeat():
            await self._sign_in()
            await (self._set_webhook() if self.settings.webhook_url else self._require_no_webhook())
        self.host.ready(f"@{self._me.username}")
        await (asyncio.Event().wait() if self.settings.webhook_url else self._poll())

    async def stand_by(self) -> None:
        with _safe_to_repeat():
            await self._sign_in()
        self.host.ready(f"@{self._me.username}")
        await asyncio.Event().wait()

    async def _sign_in(self) -> None:
        me = await self._bot.get_me()
        self._me = User(id=me.id, username=me.username or "")
        self._warn_of_privacy = not me.can_read_all_group_messages
        if self.settings.webhook_url:
            await self.host.serve_webhook(self._on_webhook)

    async def _require_no_webhook(self) -> None:
        if (await self._bot.get_webhook_info()).url:
            raise Misconfigured(f"this bot has a webhook, so it cannot poll. {REMOVE_WEBHOOK}")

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
                f"privacy mode hides mentions in group {update.my_chat_member.chat.id}. {LIFT_PRIVACY}"
            )
        if (message := update.message) and message.author and message.chat.type == "private":
            self.usernames.pop(str(message.author.id), None)
            self.usernames[str(message.author.id)] = message.author.username
            if len(self.usernames) > USERNAMES_KEPT:
                del self.usernames[next(iter(self.usernames))]
