"""The machines that are connected to this process."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from botyard.definitions.machines import MachineSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.machines.wire import Act, Cancel, Code, Message, Offer, Result
from botyard.tools import ToolError


@dataclass(eq=False)
class Link:
    bot: str
    machine: str
    admitted_by: MachineSpec
    offer: Offer
    socket: web.WebSocketResponse
    _awaited: dict[str, asyncio.Future[Result | None]] = field(default_factory=dict)
    _errands: set[asyncio.Task[object]] = field(default_factory=set)

    async def listen(self) -> None:
        """Until the connection ends. Raises `ValueError` for a message that is not a result."""
        try:
            async for frame in self.socket:
                if frame.type is not WSMsgType.ERROR:
                    result = Result.model_validate_json(frame.data)
                    if (answer := self._awaited.get(result.id)) and not answer.done():
                        answer.set_result(result)
        finally:
            self._give_up()

    async def ask(self, request: Act | Code) -> Result:
        """If this is cancelled, so is the work on the machine."""
        answer = self._awaited[request.id] = asyncio.Future[Result | None]()
        try:
            if await self.send(request) and (result := await answer):
                return result
        except asyncio.CancelledError:
            self._keep(asyncio.create_task(self.send(Cancel(id=request.id))))
            raise
        finally:
            del self._awaited[request.id]
        raise ToolError(
            f"Outcome unknown: the connection to {self.machine} was lost, so the call may or may not have "
            "taken effect. It was not repeated. Check before you call it again."
        )

    async def send(self, message: Message) -> bool:
        with suppress(ConnectionError):
            await self.socket.send_str(message.model_dump_json())
            return True
        return False

    def hang_up(self, code: int) -> None:
        """Without waiting for a machine that may be asleep."""
        self._give_up()
        self._keep(asyncio.create_task(self.socket.close(code=code)))

    def _give_up(self) -> None:
        for answer in self._awaited.values():
            if not answer.done():
                answer.set_result(None)

    def _keep(self, errand: asyncio.Task[object]) -> None:
        self._errands.add(errand)
        errand.add_done_callback(self._errands.discard)


class Machines:
    def __init__(self, facilities: Facilities) -> None:
        self.links: dict[tuple[str, str], Link] = {}
        """By bot and machine."""

    def drop(self, link: Link, code: int) -> None:
        if self.links.get((link.bot, link.machine)) is link:
            del self.links[link.bot, link.machine]
        link.hang_up(code)

    async def close(self) -> None:
        """The gate has dropped them by now."""
