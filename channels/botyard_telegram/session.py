"""aiogram's HTTP session, failing in the contract's terms."""

from contextlib import aclosing
from http import HTTPStatus
from typing import cast

from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.exceptions import (
    ClientDecodeError,
    TelegramAPIError,
    TelegramMigrateToChat,
    TelegramNetworkError,
    TelegramRetryAfter,
)
from aiogram.methods.base import Response, TelegramMethod, TelegramType
from aiohttp import (
    ClientConnectorError,
    ClientError,
    ClientResponseError,
    ClientTimeout,
    ConnectionTimeoutError,
    InvalidURL,
)

from botyard.channel import (
    ChannelError,
    Misconfigured,
    OutcomeUnknown,
    RateLimited,
    RoomMoved,
    TooLarge,
    Unavailable,
    Undeliverable,
)

CONNECT_SECONDS = 10
ANSWER_SECONDS = 30
TRANSFER_SECONDS = 300
COURTESY_SECONDS = 5
"""How long to wait on a request whose failure does no harm."""
COPY_THE_TOKEN = "Copy it again from @BotFather into the channel's `token`."
ONE_RECEIVER = "A token serves one program at a time: stop the other, or get a second bot from @BotFather."

_response_classes: set[type] = set()
"""pydantic holds these only weakly, so aiogram would build them anew after each full garbage collection."""


class BadRequest(Undeliverable):
    """Telegram did not like what the request said."""


class Unchanged(BadRequest):
    """An edit to what the message says already."""


class Session(AiohttpSession):
    """Errors are raised `from None`, because aiohttp's can quote the URL, which holds the token."""

    async def make_request(
        self, bot: Bot, method: TelegramMethod[TelegramType], timeout: int | None = None
    ) -> TelegramType:
        # aiogram hands this to aiohttp. A separate limit on connecting tells us that nothing was sent.
        limits = ClientTimeout(total=timeout or ANSWER_SECONDS, connect=CONNECT_SECONDS)
        try:
            return await super().make_request(bot, method, cast(int, limits))
        except TelegramNetworkError as error:
            raise _network_failure(error.__cause__) from None

    async def download(self, bot: Bot, file_id: str, most_bytes: int) -> bytes:
        too_large = TooLarge(f"the file is over {most_bytes:,} bytes")
        content = bytearray()
        try:
            # A file's address lasts an hour, and its id for good.
            file = await bot.get_file(file_id)
            if (file.file_size or 0) > most_bytes:
                raise too_large
            if not file.file_path:
                raise Undeliverable("Telegram no longer has the file")
            url = self.api.file_url(bot.token, file.file_path)
            async with aclosing(self.stream_content(url, timeout=TRANSFER_SECONDS)) as chunks:
                async for chunk in chunks:
                    content += chunk
                    if len(content) > most_bytes:
                        raise too_large
        except ClientResponseError as error:
            kind = Undeliverable if error.status == HTTPStatus.NOT_FOUND else Unavailable
            raise kind(f"Telegram did not hand over the file (HTTP {error.status})") from None
        except (ClientError, TimeoutError, OutcomeUnknown):
            raise Unavailable("the connection to Telegram broke while fetching the file") from None
        return bytes(content)

    def check_response(
        self, bot: Bot, method: TelegramMethod[TelegramType], status_code: int, content: str
    ) -> Response[TelegramType]:
        if status_code in (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE):
            raise Unavailable(f"Telegram is unavailable (HTTP {status_code})")
        if status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise OutcomeUnknown(f"Telegram failed while handling the request (HTTP {status_code})")
        try:
            response = super().check_response(bot, method, status_code, content)
        except TelegramRetryAfter as error:
            raise RateLimited(error.retry_after) from None
        except TelegramMigrateToChat as error:
            raise RoomMoved(str(error.migrate_to_chat_id)) from None
        except TelegramAPIError as error:
            raise _refusal(status_code, str(error.message).replace(bot.token, "[token]")) from None
        except ClientDecodeError:
            kind = OutcomeUnknown if status_code == HTTPStatus.OK else Unavailable
            raise kind(f"the answer (HTTP {status_code}) is not the Bot API's. Check `api_url`.") from None
        _response_classes.add(type(response))
        return response


def _network_failure(cause: BaseException | None) -> ChannelError:
    match cause:
        case ClientConnectorError():
            return Unavailable(f"cannot reach Telegram: {cause}")
        case ConnectionTimeoutError():
            return Unavailable(f"cannot reach Telegram within {CONNECT_SECONDS} s")
        case InvalidURL():
            return Misconfigured("`api_url` is not a valid address. Correct it or leave it out.")
        case _:
            return OutcomeUnknown(f"Telegram did not answer ({type(cause).__name__})")


def _refusal(status: int, description: str) -> ChannelError:
    match status:
        # Nothing but their words tells these two from any other bad request.
        case HTTPStatus.BAD_REQUEST if "message is not modified" in description:
            return Unchanged(description)
        case HTTPStatus.BAD_REQUEST if "file is too big" in description:
            return TooLarge("the file is over Telegram's limit for bots")
        case HTTPStatus.BAD_REQUEST:
            return BadRequest(description)
        case HTTPStatus.UNAUTHORIZED:
            return Misconfigured(f"Telegram does not accept the token. {COPY_THE_TOKEN}")
        case HTTPStatus.NOT_FOUND:
            return Misconfigured(f"no bot was found. Check `api_url`, then the token. {COPY_THE_TOKEN}")
        case HTTPStatus.CONFLICT:
            return Misconfigured(f'Telegram says "{description}". {ONE_RECEIVER}')
        case HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return TooLarge("the file is over Telegram's limit for bots")
        case HTTPStatus.FORBIDDEN:
            return Undeliverable(description)
        case _:
            return Unavailable(f"{description} (HTTP {status})")
