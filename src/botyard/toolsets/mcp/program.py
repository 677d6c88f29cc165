"""A server that is a program on this machine, confined if it has grants."""

import asyncio
import os
import re
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TextIO

from mcp import ConnectionClosedError, StdioServerParameters, stdio_client
from mcp.client import Transport

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.common.secrets import redact
from botyard.common.threads import in_thread
from botyard.definitions.mcp import McpSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.granted import granted_folder, off_limits
from botyard.runtime.hosts import hosts_granted
from botyard.runtime.setup import Setup
from botyard.tools import Mount
from botyard.toolsets.sandbox import Confinement, confined

LAST_LINES = 5
LONGEST_LINE = 300
_PART_OF_A_STACK = re.compile(r'at |File "|\W+$')
"""Such lines would crowd out the one that says what went wrong."""

log = get_logger(__name__)


@dataclass
class Program:
    mount: Mount
    spec: McpSpec
    facilities: Facilities
    editing_under: Setup | None
    """That of the call for which it may change its folder."""
    on_awaited: Callable[[str], None]
    _last_said: deque[str] = field(default_factory=partial(deque, maxlen=LAST_LINES), init=False)

    @property
    def name(self) -> str:
        return self.mount.name

    @asynccontextmanager
    async def prepared(self) -> AsyncIterator[Callable[[], Transport]]:
        command, args = self.spec.command or "", list(self.spec.args)
        command = str(self._path(command)) if "/" in command else command
        secrets = self.spec.env | self.mount.grants.credentials
        env = {name: secret.get_secret_value() for name, secret in secrets.items()}
        cwd = self._path(self.spec.cwd or ".")
        async with AsyncExitStack() as stack:
            if confinement := await in_thread(self._confinement):
                launch = await stack.enter_async_context(
                    confined(command, args, env, confinement, self.facilities)
                )
                command, args, env = launch.command, list(launch.args), dict(launch.env)
            errors = await stack.enter_async_context(self._error_stream())
            parameters = StdioServerParameters(command=command, args=args, env=env, cwd=cwd)

            def start() -> Transport:
                self._last_said.clear()
                return stdio_client(parameters, errors)

            yield start

    def explain(self, error: BaseException) -> str:
        if isinstance(error, OSError) and error.filename:
            return f"it cannot be started: {error.filename}: {error.strerror}"
        if not isinstance(error, ConnectionClosedError | TimeoutError):
            return str(error)
        what = str(error) if isinstance(error, TimeoutError) else "its process ended"
        return f"{what}, having said: {' | '.join(self._last_said)}" if self._last_said else what

    def _path(self, written: str) -> Path:
        return self.facilities.code / Path(written).expanduser()

    def _confinement(self) -> Confinement | None:
        grants = self.mount.grants
        if not grants.confines:
            return None
        if self.spec.cwd:
            raise BotyardError("a server with grants runs in its `folder`, so it cannot have a `cwd`")
        hosts = partial(hosts_granted, self.facilities.store, self.mount.bot, self.name, grants)
        folder = None if grants.folder is None else granted_folder(self.facilities, grants)
        writable = self.editing_under is not None
        limits = partial(off_limits, setup=self.editing_under, server=self.mount.toolset)
        return Confinement(folder, writable, hosts if grants.limits_hosts else None, self.on_awaited, limits)

    @asynccontextmanager
    async def _error_stream(self) -> AsyncIterator[TextIO]:
        reading, writing = os.pipe()
        lines = asyncio.StreamReader()
        pipe, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(lines), os.fdopen(reading, "rb")
        )
        logging = asyncio.create_task(self._log(lines))
        try:
            with closing(pipe), os.fdopen(writing, "w") as stream:
                yield stream
        finally:
            await logging

    async def _log(self, lines: asyncio.StreamReader) -> None:
        while not lines.at_eof():
            with suppress(ValueError):  # A line too long to hold is dropped.
                if line := redact((await lines.readline()).decode(errors="replace")).strip():
                    log.info("%s: %s", self.name, line)
                    if not _PART_OF_A_STACK.match(line):
                        self._last_said.append(line[:LONGEST_LINE])
