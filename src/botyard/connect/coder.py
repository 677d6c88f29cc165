"""One coding agent's process, and the one session that it holds."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import cast

import acp
from acp import schema
from pydantic import ValidationError

from botyard.common.errors import BotyardError
from botyard.common.hosts import Hosts
from botyard.connect.editor import Editor, Turn
from botyard.connect.loading import Machine
from botyard.connect.programs import running
from botyard.connect.settings import CodingAgentSpec
from botyard.runtime.folders.granted import OffLimits
from botyard.toolsets.sandbox import Confinement, confined_at

CANCEL_WITHIN_S = 10
LAST_ERRORS = 1000
AUTHENTICATION_REQUIRED = acp.RequestError.auth_required().code


@asynccontextmanager
async def launch(
    machine: Machine, spec: CodingAgentSpec, listed: Path
) -> AsyncIterator[tuple[list[str], dict[str, str]]]:
    """The command and the variables that start the agent in one of the directories."""
    program, *args = spec.command
    if not spec.sandbox:
        env = machine.env_for(spec)
        named = str(machine.folder / Path(program).expanduser()) if "/" in program else program
        if not (found := shutil.which(named, path=env.get("PATH"))):
            raise BotyardError(f"There is no program '{program}'. Install it, or give its full path.")
        yield [found, *args], env
        return

    async def hosts() -> Hosts:
        return Hosts(spec.hosts)

    try:
        spec.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BotyardError(f"The agent's home {spec.home} cannot be made: {error.strerror}.") from None
    confinement = Confinement(
        listed, writable=True, hosts=hosts if spec.hosts else None, home=spec.home, lent=spec.readable
    )
    limits = OffLimits(machine.private, frozenset())
    async with confined_at(
        program, args, machine.env_for(spec), confinement, machine.folder, lambda: limits
    ) as made:
        yield [made.command, *made.args], made.env


class Coder:
    def __init__(self, machine: Machine, spec: CodingAgentSpec, listed: Path, directory: Path) -> None:
        self._launch = launch(machine, spec, listed)
        self._editor = Editor(spec, listed, directory)
        self._where_to_log_in = f" with HOME={spec.home}" if spec.sandbox else ""
        self._parts = AsyncExitStack()
        self._errors = b""
        self.directory = directory
        self.handle = ""
        self.is_sound = False
        """Whether it can be given another turn."""

    async def start(self, handle: str) -> None:
        """Begin a session, or take up the one with that id."""
        command, env = await self._parts.enter_async_context(self._launch)
        process = await self._parts.enter_async_context(running(command, env, self.directory, spoken_to=True))
        assert process.stderr
        self._complaints = asyncio.create_task(self._keep_last_errors(process.stderr))
        self._parts.callback(self._complaints.cancel)
        self._process = process
        self._agent = acp.connect_to_agent(cast(acp.Client, self._editor), process.stdin, process.stdout)
        self._parts.push_async_callback(self._hang_up)
        async with self._explained():
            able = await self._greet()
            if not handle:
                handle = (await self._agent.new_session(cwd=str(self.directory))).session_id
            elif able.load_session:
                await self._agent.load_session(cwd=str(self.directory), session_id=handle)
            elif able.session_capabilities and able.session_capabilities.resume:
                await self._agent.resume_session(cwd=str(self.directory), session_id=handle)
            else:
                raise BotyardError(
                    "That session has ended, and this coding agent cannot load an earlier one. "
                    "Leave out session_id to start anew, and say again what it needs to know."
                )
        self.handle, self.is_sound = handle, True

    @property
    def is_alive(self) -> bool:
        return self.is_sound and self._process.returncode is None

    async def prompt(self, text: str, turn: Turn) -> str:
        """Returns why the agent stopped. If this is cancelled, so is the agent's turn."""
        self._editor.turn = turn
        answer = asyncio.create_task(
            self._agent.prompt(
                session_id=self.handle, prompt=[schema.TextContentBlock(type="text", text=text)]
            )
        )
        try:
            async with self._explained():
                return (await asyncio.shield(answer)).stop_reason
        finally:
            self._editor.turn = None
            if not answer.done():
                self.is_sound = False
                with suppress(TimeoutError, ConnectionError, acp.RequestError, ValidationError):
                    async with asyncio.timeout(CANCEL_WITHIN_S):
                        await self._agent.cancel(session_id=self.handle)
                        await answer
                        self.is_sound = True

    async def aclose(self) -> None:
        await self._parts.aclose()

    async def _hang_up(self) -> None:
        with suppress(ConnectionError):
            await self._agent.close()

    async def _greet(self) -> schema.AgentCapabilities:
        files = schema.FileSystemCapabilities(read_text_file=True, write_text_file=True)
        greeting = await self._agent.initialize(
            protocol_version=acp.PROTOCOL_VERSION,
            client_capabilities=schema.ClientCapabilities(fs=files),
            client_info=schema.Implementation(name="botyard", version=version("botyard")),
        )
        if greeting.protocol_version != acp.PROTOCOL_VERSION:
            raise BotyardError(
                f"The coding agent speaks version {greeting.protocol_version} of the Agent Client Protocol, "
                f"and Botyard version {acp.PROTOCOL_VERSION}."
            )
        return greeting.agent_capabilities or schema.AgentCapabilities()

    @asynccontextmanager
    async def _explained(self) -> AsyncIterator[None]:
        try:
            yield
        except acp.RequestError as error:
            if error.code == AUTHENTICATION_REQUIRED:
                raise BotyardError(
                    "The coding agent is not logged in. Its owner can give it a key in `coding_agent.env`, "
                    f"or run it once on that machine{self._where_to_log_in} and log in."
                ) from None
            raise BotyardError(f"The coding agent failed: {error} {error.data or ''}".strip()) from None
        except ValidationError:
            self.is_sound = False
            raise BotyardError("The coding agent's answer is not in the Agent Client Protocol.") from None
        except ConnectionError:
            self.is_sound = False
            await asyncio.wait([self._complaints], timeout=1)
            last = self._errors.decode(errors="replace").strip()
            raise BotyardError(f"The coding agent ended unexpectedly. {last}".strip()) from None

    async def _keep_last_errors(self, errors: asyncio.StreamReader) -> None:
        while chunk := await errors.read(65536):
            self._errors = (self._errors + chunk)[-LAST_ERRORS:]
