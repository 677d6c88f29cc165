"""Slack's Web API, with its failures turned into the yard's."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from botyard.channel import (
    ChannelError,
    Misconfigured,
    OutcomeUnknown,
    Place,
    RateLimited,
    Unavailable,
    Undeliverable,
)
from botyard_slack.settings import SlackSettings

Json: TypeAlias = dict[str, Any]

BOT_TOKEN_FIX = "Set bot_token to the xoxb- token on the app's OAuth & Permissions page."
APP_TOKEN_FIX = "Set app_token to an xapp- token with connections:write, from the app's Basic Information."

FEATURE_OFF = {"feature_disabled", "not_agent_app", "not_authorized", "unknown_method"}

_BAD_TOKEN = {
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
_TRY_LATER = {"org_login_required", "request_timeout", "service_unavailable", "team_added_to_org"}
_MAY_HAVE_WORKED = {"fatal_error", "internal_error"}
_INVITE = "Check the room's id, and invite the bot to it."
_ADVICE = {"channel_not_found": _INVITE, "not_in_channel": _INVITE}


class BadToken(Misconfigured):
    def __init__(self, why: str, fix: str) -> None:
        super().__init__(f"Slack refused the token ({why}). {fix}")
        self.why = why


class MissingScope(Misconfigured):
    def __init__(self, scope: str) -> None:
        super().__init__(f"The Slack app lacks the scope {scope}. Add it, then reinstall the app.")


class Refused(Undeliverable):
    def __init__(self, code: str) -> None:
        super().__init__(f"Slack refused: {code}. {_ADVICE.get(code, '')}".strip())
        self.code = code


@dataclass(frozen=True)
class Identity:
    """Who the bot is, and in which workspace."""

    user: str
    bot: str
    team: str
    label: str
    url: str
    """The workspace's address, which ends in a slash."""
    scopes: frozenset[str]

    def wrote(self, message: Json) -> bool:
        return message.get("user") == self.user or message.get("bot_id") == self.bot


class Api:
    def __init__(self, settings: SlackSettings) -> None:
        self.session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=30, connect=10))
        self.client = AsyncWebClient(
            token=settings.bot_token.get_secret_value(),
            base_url=settings.api_url,
            session=self.session,
            retry_handlers=[],  # The default one resends after a cut connection, and so can post twice.
        )

    async def identify(self) -> Identity:
        with channel_errors():
            me = await self.client.auth_test()
        if not me.get("bot_id"):
            raise BadToken("it belongs to a person, not to a bot", BOT_TOKEN_FIX)
        scopes = frozenset(me.headers.get("x-oauth-scopes", "").replace(",", " ").split())
        label = f"@{me['user']} in {me['team']}"
        return Identity(me["user_id"], me["bot_id"], me["team_id"], label, me["url"], scopes)

    async def pages(
        self, place: Place, oldest: str | None = None, latest: str | None = None
    ) -> AsyncIterator[list[Json]]:
        """A thread's messages from the first on, or a room's from the latest back."""
        query: Json = {"channel": place.room, "oldest": oldest, "latest": latest}
        query.update(limit=200, include_all_metadata=True)
        while True:
            with channel_errors():
                if place.thread:
                    page = await self.client.conversations_replies(ts=place.thread, **query)
                else:
                    page = await self.client.conversations_history(**query)
            yield page["messages"]
            if not page.get("has_more"):
                return
            query["cursor"] = page["response_metadata"]["next_cursor"]

    async def aclose(self) -> None:
        await self.session.close()


@contextmanager
def channel_errors(*, posting: bool = False, token_fix: str = BOT_TOKEN_FIX) -> Iterator[None]:
    """Goes around a call to the SDK. Only a post's outcome can be in doubt: the rest are safe to repeat."""
    unclear = OutcomeUnknown if posting else Unavailable
    try:
        yield
    except SlackApiError as error:
        raise (_explain(error.response, token_fix) or unclear(_describe(error.response))) from error
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        raise Unavailable(f"Slack cannot be reached: {error}") from error
    except aiohttp.InvalidURL as error:
        raise Misconfigured(f"Slack's api_url must be an http or https address: {error}") from error
    except (aiohttp.ClientError, TimeoutError) as error:
        raise unclear(f"Slack did not answer ({type(error).__name__}).") from error


@contextmanager
def scope_may_be_missing() -> Iterator[None]:
    """Goes around what a bot can do without, so that its chat does not wait for the app to be reinstalled."""
    try:
        yield
    except MissingScope as error:
        raise Undeliverable(str(error)) from error


def _explain(response: object, token_fix: str) -> ChannelError | None:
    """The failure, if the response shows that the call had no effect."""
    if not isinstance(response, AsyncSlackResponse):
        return None
    code = _code(response)
    if response.status_code == 429 or code in ("ratelimited", "rate_limited"):
        return RateLimited(float(response.headers.get("Retry-After", 1)))
    if code in _BAD_TOKEN:
        return BadToken(str(code), token_fix)
    if code == "missing_scope":
        return MissingScope(response.get("needed", "that this call needs"))
    if response.status_code == 503 or code in _TRY_LATER:
        return Unavailable(_describe(response))
    return Refused(code) if code and code not in _MAY_HAVE_WORKED else None


def _code(response: AsyncSlackResponse) -> str | None:
    return response.data.get("error") if isinstance(response.data, dict) else None


def _describe(response: object) -> str:
    if not isinstance(response, AsyncSlackResponse):
        return "Slack's answer was not JSON."
    return f"Slack answered {_code(response) or f'HTTP {response.status_code}'}."
