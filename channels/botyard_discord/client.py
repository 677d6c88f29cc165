"""One bot's connection to Discord."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, ClassVar

import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from botyard.channel import Host, Misconfigured, Unavailable, Undeliverable
from botyard_discord.errors import ENABLE_INTENT, SDK_FAILURES, translate
from botyard_discord.settings import DiscordSettings

LONGEST_SDK_WAIT = 30
"""The SDK waits out shorter rate limits by itself, and accepts no lower setting."""
REQUEST_SECONDS = 60
PAGE = 100
SECONDS_BETWEEN_IDENTIFIES = 5

# Otherwise every start logs that voice is not installed.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


class Client(discord.Client):
    _signed_in: ClassVar[set["Client"]] = set()
    """Those that depend on the SDK's addresses, of which there is one set in a process."""

    def __init__(self, settings: DiscordSettings, host: Host) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=True, dm_messages=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=LONGEST_SDK_WAIT,
            # A server that arrives later is caught up with when it does.
            guild_ready_timeout=0.1,
        )
        self._settings = settings
        self._host = host

    @property
    def own_id(self) -> int:
        assert self.user
        return self.user.id

    @property
    def may_read_content(self) -> bool:
        """Whether the Message Content intent is switched on in the developer portal."""
        flags = self.application_flags
        return flags.gateway_message_content or flags.gateway_message_content_limited

    async def sign_in(self) -> None:
        self._claim_address()
        try:
            async with self.requesting():
                await self.login(self._settings.token.get_secret_value())
                _, gateway, _ = await self.http.get_bot_gateway()
        except Undeliverable as error:
            raise Misconfigured(f"Signing in at {Route.BASE} failed. Check `api_url`. {error}") from error
        DiscordWebSocket.DEFAULT_GATEWAY = URL(gateway)

    async def listen(self) -> None:
        """Dispatch events, reconnecting and resuming for as long as Discord lets us."""
        self._choose_intents()
        try:
            await self.connect()
        except SDK_FAILURES as error:
            raise translate(error) from error
        except AttributeError as error:
            # When its first handshake fails, the SDK tries to resume a socket that it never had.
            if self.ws:
                raise
            raise Unavailable("Discord's gateway cannot be reached") from error
        raise Unavailable("the connection to Discord's gateway was closed")

    @asynccontextmanager
    async def requesting(self, *, posting: bool = False) -> AsyncIterator[None]:
        """Gives REST calls a deadline, and turns their failures into the yard's."""
        if self not in self._signed_in:
            raise Unavailable("the bot is not connected to Discord")
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                try:
                    yield
                except asyncio.CancelledError:
                    # Cancelled while it waits out a global rate limit, the SDK would never lift that limit.
                    self.http._global_over.set()
                    raise
        except SDK_FAILURES as error:
            raise translate(error, posting=posting) from error

    async def page_after(self, channel: discord.abc.Messageable, message_id: int) -> list[discord.Message]:
        """The next messages in a channel's history, oldest first."""
        async with self.requesting():
            page = channel.history(after=discord.Object(message_id), limit=PAGE)
            return [message async for message in page]

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        if not initial:
            await self._host.clock.sleep(SECONDS_BETWEEN_IDENTIFIES)

    def dispatch(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        # Closed just after connecting, the SDK still announces `ready`, and fails for want of its loop.
        if not self.is_closed():
            super().dispatch(event, *args, **kwargs)

    async def close(self) -> None:
        try:
            await super().close()
        finally:
            self._signed_in.discard(self)

    def _claim_address(self) -> None:
        address = str(self._settings.api_url).rstrip("/")
        if self._signed_in and address != Route.BASE:
            raise Misconfigured(
                f"This bot's `api_url` is {address}, but another in this process uses {Route.BASE}, "
                "and discord.py has one address for all. Give them the same, or run them in separate yards."
            )
        Route.BASE = address
        self._signed_in.add(self)

    def _choose_intents(self) -> None:
        wanted = self._settings.message_content
        if wanted is None:
            wanted = self.may_read_content
            if not wanted:
                self._host.warn(
                    "In servers, the bot can read only messages that mention it. "
                    f"{ENABLE_INTENT}, or set `message_content: false` to keep it so."
                )
        # The SDK takes intents only in its constructor, before the application's flags can be known.
        self._connection._intents.message_content = wanted
