"""Lets machines dial in."""

import hmac
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import WSCloseCode, web

from botyard.common.logs import get_logger
from botyard.definitions.machines import MachineSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.listener import Listener
from botyard.runtime.machines import wire
from botyard.runtime.machines.links import Link, Machines
from botyard.runtime.setup import Setup

OFFER_WITHIN_S = 30

log = get_logger(__name__)


class Gate:
    def __init__(self, facilities: Facilities, setup: Callable[[], Setup], listener: Listener) -> None:
        self._machines = facilities.get(Machines)
        self._setup = setup
        self._listener = listener
        self._url = ""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            self._listener.remove("GET", wire.ROUTE)
            for link in list(self._machines.links.values()):
                self._machines.drop(link, WSCloseCode.GOING_AWAY)

    async def match_setup(self) -> None:
        """Bring the connections into line with the files. The route stays, to refuse an old token."""
        expected = self._expected()
        for key, link in list(self._machines.links.items()):
            if key not in expected or expected[key].token != link.admitted_by.token:
                self._machines.drop(link, WSCloseCode.POLICY_VIOLATION)
        if expected and not self._url:
            self._url = await self._listener.add("GET", wire.ROUTE, self._answer)
            log.info("Machines can join with: botyard connect %s", self._url.removesuffix(wire.ROUTE))

    def _expected(self) -> dict[tuple[str, str], MachineSpec]:
        bots = self._setup().bots.values()
        return {(bot.id, name): each for bot in bots for name, each in bot.machines.items() if each.is_on}

    def _caller(self, request: web.BaseRequest) -> tuple[str, str] | None:
        shown = request.headers.get("Authorization", "").encode(errors="replace")
        matches = [
            key
            for key, machine in self._expected().items()
            if hmac.compare_digest(shown, f"Bearer {machine.token.get_secret_value()}".encode())
        ]
        return matches[0] if matches else None

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        if not (key := self._caller(request)):
            return web.Response(status=401, headers={"WWW-Authenticate": "Bearer"})
        socket = web.WebSocketResponse(
            heartbeat=wire.HEARTBEAT_S, max_msg_size=wire.LARGEST_MESSAGE, compress=False
        )
        if not socket.can_prepare(request):
            link = self._machines.links.get(key)
            return web.json_response({"offers": link.offer.summary if link else None})
        await socket.prepare(request)
        try:
            offer = wire.Offer.model_validate_json(await socket.receive_str(timeout=OFFER_WITHIN_S))
            if self._caller(request) == key:  # The token may have changed meanwhile.
                await self._serve(Link(*key, self._expected()[key], offer, socket))
        except ValueError:
            log.warning("%s: the machine %s sent a message that is not understood", *key)
            await socket.close(code=wire.NOT_UNDERSTOOD)
        except (TypeError, TimeoutError):
            log.warning("%s: the machine %s did not say what it offers", *key)
        return socket

    async def _serve(self, link: Link) -> None:
        links, key = self._machines.links, (link.bot, link.machine)
        if older := links.get(key):
            self._machines.drop(older, wire.REPLACED)
        links[key] = link
        log.info("%s: the machine %s is connected, with %s", *key, link.offer.summary)
        try:
            await link.send(wire.Welcome(bot=link.bot, machine=link.machine))
            await link.listen()
        finally:
            if links.get(key) is link:
                del links[key]
            if key not in links:
                log.info("%s: the machine %s is no longer connected", *key)
