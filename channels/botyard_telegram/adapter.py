import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from aiogram import Bot
from aiogram.client.telegram import PRODUCTION, TelegramAPIServer
from aiogram.types import BotCommand
from aiogram.utils.token import TokenValidationError

from botyard.channel import (
    Attachment,
    Channel,
    ChannelError,
    Diagnosis,
    Host,
    MenuItem,
    Misconfigured,
    Outgoing,
    Place,
    Preview,
    Undeliverable,
    tables_as_text,
    utf16_length,
)
from botyard_telegram import diagnosis, posting, previews
from botyard_telegram.formatting import Rendering
from botyard_telegram.intake import Intake
from botyard_telegram.session import COPY_THE_TOKEN, COURTESY_SECONDS, Session
from botyard_telegram.settings import TelegramSettings

MOST_COMMANDS = 100
MOST_ENTITIES = 100
"""Telegram is reported to drop a message's formatting, links included, beyond this many."""


class TelegramChannel(Channel[TelegramSettings]):
    text_limit = posting.TEXT_LIMIT
    has_buttons = True
    typing_lasts = 4
    download_limit = 20 * 1024 * 1024
    upload_limit = 50_000_000

    def __init__(self, settings: TelegramSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._session = Session(
            api=TelegramAPIServer.from_base(settings.api_url) if settings.api_url else PRODUCTION
        )
        self._previews = previews.Previews()
        self._usernames: dict[str, str] = {}

    @cached_property
    def _bot(self) -> Bot:
        try:
            return Bot(self.settings.token.get_secret_value(), self._session)
        except TokenValidationError:
            raise Misconfigured(f"the token does not look like 123456:ABC-xyz. {COPY_THE_TOKEN}") from None

    @cached_property
    def _intake(self) -> Intake:
        intake = Intake(self._bot, self.settings, self.host)
        self._usernames = intake.usernames
        return intake

    async def run(self) -> None:
        await self._intake.run()

    async def stand_by(self) -> None:
        await self._intake.stand_by()

    async def close(self) -> None:
        await self._session.close()

    async def send(self, message: Outgoing) -> str:
        if message.mention and not message.mention.isdecimal():
            self.host.warn(f"cannot mention '{message.mention}': use the person's numeric Telegram user id")
            message = replace(message, mention="")
        return await posting.send(self._bot, message)

    def preview_pace(self, place: Place) -> float:
        return self._previews.pace(place)

    async def show(self, preview: Preview) -> str | None:
        return await self._previews.show(self._bot, preview)

    async def finish(self, handle: str, message: Outgoing) -> str:
        return await previews.finish(self._bot, handle, message)

    async def withdraw(self, place: Place, handle: str) -> None:
        await previews.withdraw(self._bot, handle)

    async def download(self, file: Attachment, most_bytes: int) -> bytes:
        return await self._session.download(self._bot, file.handle, most_bytes)

    def link(self, place: Place, person: str = "") -> str | None:
        if place.room.isdecimal() or (person and not place.room.startswith("-")):
            person = person or place.room
            username = self._usernames.get(person)
            return f"https://t.me/{username}" if username else f"tg://user?id={person}"
        # Only a supergroup has links, and each leads to a message: one past the last opens at the end.
        supergroup = re.fullmatch(r"-100(\d{10})", place.room)
        return f"https://t.me/c/{supergroup[1]}/{place.thread or 999_999_999}" if supergroup else None

    async def set_menu(self, commands: Sequence[MenuItem]) -> None:
        listed = [item for item in commands if re.fullmatch(r"[a-z0-9_]{1,32}", item.name)][:MOST_COMMANDS]
        if left_out := ", ".join(f"/{item.name}" for item in commands if item not in listed):
            rule = f"{MOST_COMMANDS} commands, named with up to 32 of a-z 0-9 _"
            self.host.warn(f"Telegram's menu lacks {left_out}: it takes {rule}")
        await self._bot.set_my_commands([_menu_entry(item) for item in listed])

    async def diagnose(self) -> list[Diagnosis]:
        try:
            me, webhook = await self._bot.get_me(), await self._bot.get_webhook_info()
        except ChannelError as error:
            return [diagnosis.of_failure(error)]
        return [*diagnosis.of_account(me), diagnosis.of_webhook(webhook, self.settings.webhook_url)]

    async def typing(self, place: Place, active: bool) -> None:
        if active:
            await self._bot.send_chat_action(
                place.room, "typing", message_thread_id=posting.topic(place), request_timeout=COURTESY_SECONDS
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


def _menu_entry(item: MenuItem) -> BotCommand:
    usage = f" (/{item.name} {item.arguments})" if item.arguments else ""
    return BotCommand(command=item.name, description=(item.summary + usage)[:256] or item.name)
