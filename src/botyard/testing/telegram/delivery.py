"""The updates that Telegram holds for a bot, and the two ways it hands them over."""

import asyncio
import json
import re
import time
from bisect import insort
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import ClientError, ClientSession, ClientTimeout
from yarl import URL

from botyard.common.clock import backoff
from botyard.testing.server import until
from botyard.testing.telegram.rules import Json, Refusal, Violation

PRESS_SECONDS = 150
MESSAGE_SECONDS = 24 * 3600


@dataclass(eq=False)
class _Held:
    update: Json
    expires: float
    owed: bool
    """A repeat, which no offset confirms until it has been handed over."""


class Delivery:
    def __init__(self) -> None:
        self.webhook_url = ""
        self.webhook_error = ""
        """Why a delivery last failed. As on Telegram, a later success does not clear it."""
        self.kinds: list[str] = []
        """The last `allowed_updates` given. Empty means all."""
        self.waiting_poll: object | None = None
        self._held: list[_Held] = []
        self._courier: asyncio.Task[None] | None = None

    @property
    def unconfirmed(self) -> list[Json]:
        return [held.update for held in self._live()]

    def add(self, update: Json, *, repeat: bool = False) -> None:
        if not self.kinds or any(kind in update for kind in self.kinds):
            lasts = PRESS_SECONDS if "callback_query" in update else MESSAGE_SECONDS
            held = _Held(update, time.monotonic() + lasts, owed=repeat)
            insort(self._held, held, key=lambda held: held.update["update_id"])

    async def get_updates(self, form: Json) -> list[Json]:
        if self.webhook_url:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self._choose_kinds(form)
        offset = int(form.get("offset", 0))
        self._held = [held for held in self._held if held.owed or held.update["update_id"] >= offset]
        # The newer poll wins, so one left behind by a killed process is in nobody's way.
        self.waiting_poll = this_poll = object()
        with suppress(TimeoutError):
            seconds = min(int(form.get("timeout", 0)), 50)
            await until(lambda: self.waiting_poll is not this_poll or bool(self._live()), seconds)
        if self.waiting_poll is not this_poll:
            rival = "setWebhook" if self.webhook_url else "other getUpdates"
            raise Refusal(409, f"Conflict: terminated by {rival} request")
        self.waiting_poll = None
        batch = self._live()[: min(int(form.get("limit", 100)), 100)]
        for held in batch:
            held.owed = False
        return [held.update for held in batch]

    async def get_webhook_info(self, form: Json) -> Json:
        pending = len(self._live())
        info = {"url": self.webhook_url, "has_custom_certificate": False, "pending_update_count": pending}
        return info | ({"last_error_message": self.webhook_error} if self.webhook_error else {})

    async def set_webhook(self, form: Json) -> bool:
        url, secret = form.get("url", ""), form.get("secret_token", "")
        if url and URL(url).host not in ("127.0.0.1", "localhost", "::1"):
            raise Violation("bad webhook: this fake delivers only to loopback addresses")
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,256}", secret):
            raise Violation("secret token contains unallowed characters")
        await self.stop()
        self._choose_kinds(form)
        if form.get("drop_pending_updates") == "true":
            self._held.clear()
        self.webhook_url, self.webhook_error = url, ""
        if url:
            self.waiting_poll = None
            self._courier = asyncio.create_task(self._deliver(url, secret))
        return True

    async def stop(self) -> None:
        if self._courier:
            self._courier.cancel()
            await asyncio.wait([self._courier])

    def _live(self) -> list[_Held]:
        return [held for held in self._held if held.expires > time.monotonic()]

    def _choose_kinds(self, form: Json) -> None:
        if "allowed_updates" in form:
            self.kinds = json.loads(form["allowed_updates"])

    async def _deliver(self, url: str, secret: str) -> None:
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
        failures = 0
        async with ClientSession(headers=headers, timeout=ClientTimeout(60)) as http:
            while True:
                held, *_ = await until(self._live, MESSAGE_SECONDS)
                failures += 1
                error = "Connection refused"
                with suppress(ClientError, TimeoutError):
                    async with http.post(url, json=held.update, allow_redirects=False) as response:
                        error = f"Wrong response from the webhook: {response.status} {response.reason}"
                        if response.status // 100 == 2:
                            self._held = [other for other in self._held if other is not held]
                            failures = 0
                if failures:
                    self.webhook_error = error
                    await asyncio.sleep(backoff(failures, first=0.05, longest=1))
