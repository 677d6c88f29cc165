"""The coding sessions that are open on this machine."""

import asyncio

from botyard.common.clock import Clock
from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.common.secrets import redact
from botyard.common.threads import in_thread
from botyard.connect.coder import Coder, launch
from botyard.connect.directories import locate
from botyard.connect.editor import Turn
from botyard.connect.loading import Machine
from botyard.connect.settings import CodingAgentSpec
from botyard.runtime.machines import wire
from botyard.toolsets.sandbox import bubblewrap

MOST_AGENTS = 4

_STOPS = {
    "max_tokens": "The agent stopped at its limit on tokens.",
    "max_turn_requests": "The agent stopped at its limit on steps.",
    "refusal": "The agent refused to go on.",
    "cancelled": "The agent's turn was cancelled.",
}

log = get_logger(__name__)


class Coding:
    def __init__(self, machine: Machine, spec: CodingAgentSpec, clock: Clock) -> None:
        self._machine = machine
        self._spec = spec
        self._clock = clock
        self._busy: set[str] = set()
        self._idle: dict[str, tuple[Coder, asyncio.Task[None]]] = {}
        """By session, the longest idle first, each with what will end it."""
        self._endings: set[asyncio.Task[None]] = set()

    async def check(self) -> None:
        """Fail now for a program or a sandbox that would fail at the first call."""
        try:
            if self._spec.sandbox:
                await in_thread(bubblewrap.find)
        except BotyardError:
            raise BotyardError(
                "The coding agent's sandbox needs Linux and a bubblewrap that works: see docs/sandbox.md. "
                "To run the agent with all of your rights instead, give it `sandbox: false`."
            ) from None
        for listed in self._machine.settings.directories:
            async with launch(self._machine, self._spec, listed):
                pass

    async def code(self, request: wire.Code) -> wire.Result:
        listed, directory = locate(request.directory, self._machine.settings.directories)
        if not directory.is_dir():
            raise BotyardError(f"{directory} is not a directory.")
        if request.session in self._busy:
            raise BotyardError("That session is still in a turn. Try again when it has ended.")
        if len(self._busy) >= MOST_AGENTS:
            raise BotyardError(f"{MOST_AGENTS} coding agents are at work on this machine. Try again later.")
        if (idle := self._idle.get(request.session)) and idle[0].directory != directory:
            raise BotyardError(f"That session works in {idle[0].directory}. For another, start a new one.")
        log.info("%r asks the coding agent, in %s: %.200r", request.principal, directory, request.prompt)
        coder = self._wake(request.session) or Coder(self._machine, self._spec, listed, directory)
        self._busy.add(request.session)
        try:
            return await self._take_turn(coder, request)
        finally:
            self._busy.remove(request.session)
            self._rest(request.session, coder)

    async def aclose(self) -> None:
        for session in list(self._idle):
            self._end(session)
        await asyncio.gather(*self._endings, return_exceptions=True)

    async def _take_turn(self, coder: Coder, request: wire.Code) -> wire.Result:
        turn = Turn()
        try:
            async with asyncio.timeout(request.timeout_s):
                if not coder.is_sound:
                    while self._idle and len(self._idle) + len(self._busy) > MOST_AGENTS:
                        self._end(next(iter(self._idle)))
                    await coder.start(request.handle)
                failure = _STOPS.get(await coder.prompt(request.prompt, turn), "")
        except TimeoutError:
            did = "may have done part of its work" if coder.handle else "had not yet started"
            failure = f"The agent's turn was cancelled after {request.timeout_s:g} s. It {did}."
        except BotyardError as error:
            failure = str(error)[: wire.LONGEST_VALUE]
        refusals = "\n".join(f"The machine refused {each}." for each in turn.refused)
        text = "\n\n".join(filter(None, [failure, turn.said.strip(), refusals])) or "It said nothing."
        return wire.Result(
            id=request.id,
            text=redact(text)[: wire.LONGEST_RESULT],
            is_error=bool(failure),
            directory=str(coder.directory),
            handle=coder.handle,
        )

    def _wake(self, session: str) -> Coder | None:
        if session in self._idle and not self._idle[session][0].is_alive:
            self._end(session)
        if session not in self._idle:
            return None
        coder, timer = self._idle.pop(session)
        timer.cancel()
        return coder

    def _rest(self, session: str, coder: Coder) -> None:
        async def end_when_idle() -> None:
            await self._clock.sleep(self._spec.idle_s)
            log.info("Ending the coding agent in %s, which is idle", coder.directory)
            self._end(session)

        self._idle[session] = coder, asyncio.create_task(end_when_idle())
        if not coder.is_alive:
            self._end(session)

    def _end(self, session: str) -> None:
        coder, timer = self._idle.pop(session)
        timer.cancel()
        self._endings.add(ending := asyncio.create_task(coder.aclose()))
        ending.add_done_callback(self._endings.discard)
