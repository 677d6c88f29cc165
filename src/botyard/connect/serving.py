"""Answering a yard's requests."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from aiohttp import ClientWebSocketResponse, WSMsgType

from botyard.common.clock import Clock
from botyard.common.errors import BotyardError
from botyard.common.extras import import_extra
from botyard.common.logs import get_logger
from botyard.common.secrets import redact
from botyard.connect.actions import act
from botyard.connect.loading import Machine
from botyard.runtime.machines import wire

if TYPE_CHECKING:
    from botyard.connect.coding import Coding

MOST_CALLS = 16

log = get_logger(__name__)


class Server:
    """It outlasts its connections, and so do its coding sessions."""

    def __init__(self, machine: Machine, clock: Clock) -> None:
        self._machine = machine
        self._clock = clock
        self._coding: Coding | None = None
        self._calls: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        if spec := self._machine.settings.coding_agent:
            module = await import_extra("botyard.connect.coding", "connect")
            self._coding = coding = module.Coding(self._machine, spec, self._clock)
            await coding.check()
        return self

    async def __aexit__(self, *_: object) -> None:
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)
        if self._coding:
            await self._coding.aclose()

    async def serve(self, socket: ClientWebSocketResponse) -> None:
        """Until the connection ends. Raises `ValueError` for a message that is not understood."""
        calls: dict[str, tuple[wire.Request, asyncio.Task[None]]] = {}
        await socket.send_str(self._machine.settings.offer().model_dump_json())
        try:
            async for frame in socket:
                if frame.type is WSMsgType.ERROR:
                    return
                calls = {key: each for key, each in calls.items() if not each[1].done()}
                match wire.FROM_THE_YARD.validate_json(frame.data):
                    case wire.Welcome(bot=bot, machine=machine):
                        log.info("Connected to the bot %r as %r", bot, machine)
                    case wire.Cancel(id=key) if key in calls:
                        log.info("The yard has cancelled a call")
                        calls.pop(key)[1].cancel()
                    case wire.Act() | wire.Code() as request:
                        has_room = len(self._calls) < MOST_CALLS
                        self._calls.add(call := asyncio.create_task(self._answer(socket, request, has_room)))
                        call.add_done_callback(self._calls.discard)
                        calls[request.id] = request, call
        finally:
            # Nobody could stop an agent now. An action is left to finish, as half of one may be worse.
            for begun, call in calls.values():
                if isinstance(begun, wire.Code):
                    call.cancel()

    async def _answer(
        self, socket: ClientWebSocketResponse, request: wire.Act | wire.Code, has_room: bool
    ) -> None:
        try:
            if not has_room:
                raise BotyardError(f"This machine is running {MOST_CALLS} calls. Try again later.")
            result = await self._run(request)
        except BotyardError as error:
            result = _failure(request, str(error))
        except Exception as error:
            log.exception("A call failed")
            result = _failure(request, f"Outcome unknown: the machine failed with {type(error).__name__}.")
        log.info("  %s", f"failed: {result.text.splitlines()[0]!r}" if result.is_error else "done")
        with suppress(ConnectionError):
            await socket.send_str(result.model_dump_json())

    async def _run(self, request: wire.Act | wire.Code) -> wire.Result:
        if isinstance(request, wire.Act):
            return await act(self._machine, request)
        if not self._coding:
            raise BotyardError("This machine has no coding agent.")
        return await self._coding.code(request)


def _failure(request: wire.Request, why: str) -> wire.Result:
    return wire.Result(id=request.id, text=redact(why)[: wire.LONGEST_RESULT], is_error=True)
