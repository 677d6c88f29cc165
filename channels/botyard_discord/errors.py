"""What each failure of discord.py means to the yard."""

import aiohttp
import discord

from botyard.channel import (
    ChannelError,
    Misconfigured,
    OutcomeUnknown,
    RateLimited,
    TooLarge,
    Unavailable,
    Undeliverable,
)

SDK_FAILURES = (discord.DiscordException, aiohttp.ClientError, OSError)

RESET_TOKEN = (
    "Press Reset Token on the Bot page of the developer portal, "
    "and put the new one in .env as DISCORD_BOT_TOKEN."
)
BAD_TOKEN = f"Discord refused the token. {RESET_TOKEN}"
ENABLE_INTENT = "Switch on Message Content Intent on the Bot page of the developer portal"

_OPENING_DMS_TOO_FAST = 40003
_CANNOT_DM = "The person must share a server with the bot and accept direct messages from it."
_ADVICE = {
    50001: "Give the bot View Channel and Read Message History there.",
    50007: _CANNOT_DM,
    50013: "Give the bot Send Messages, Send Messages in Threads and Attach Files there.",
    50278: _CANNOT_DM,
    160005: "Unlock the thread.",
}


def translate(error: Exception, *, posting: bool = False) -> ChannelError:
    """`posting` says that the request, if it arrived, may have posted a message."""
    match error:
        case (
            discord.LoginFailure()
            | discord.HTTPException(status=401)
            | discord.ConnectionClosed(code=4004)  # Authentication failed.
        ):
            return Misconfigured(BAD_TOKEN)
        case discord.PrivilegedIntentsRequired():
            return Misconfigured(
                f"Discord refused a privileged intent. {ENABLE_INTENT}, or set `message_content: false`."
            )
        case discord.ConnectionClosed(code=code):
            return Misconfigured(
                f"Discord closed the gateway for good, with code {code}. "
                "Update discord.py, and check that the bot is in fewer than 2,500 servers."
            )
        case discord.RateLimited():
            return RateLimited(error.retry_after)
        case discord.HTTPException(status=429):
            return RateLimited(float(error.response.headers.get("Retry-After", 60)))
        case discord.HTTPException(status=413):
            return TooLarge("Discord refused the file as too large")
        case discord.HTTPException(status=status, code=code) if status < 500:
            refusal = Unavailable if code == _OPENING_DMS_TOO_FAST else Undeliverable
            return refusal(f"Discord refused: {error}. {_ADVICE.get(code, '')}".strip())
        case discord.HTTPException(status=503):
            return Unavailable("Discord is unavailable (503)")
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
            return Unavailable(f"Discord cannot be reached: {error}")
        case _:
            failure = OutcomeUnknown if posting else Unavailable
            return failure(f"Discord gave no clear answer: {str(error) or type(error).__name__}")
