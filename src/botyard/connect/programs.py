"""Starting a program so that nothing of it outlasts its use."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from botyard.common.errors import BotyardError

LAST_WORDS_S = 2


@asynccontextmanager
async def running(
    command: Sequence[str], env: Mapping[str, str], directory: Path, *, spoken_to: bool = False
) -> AsyncIterator[Process]:
    """Unless it is spoken to, it has no input, and its errors are among its output."""
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE if spoken_to else DEVNULL,
            stdout=PIPE,
            stderr=PIPE if spoken_to else STDOUT,
            env=env,
            cwd=directory,
            start_new_session=True,
        )
    except OSError as error:
        raise BotyardError(f"The machine cannot start {command[0]}: {error.strerror}.") from None
    try:
        yield process
    finally:
        try:
            if process.stdin:
                process.stdin.close()
            else:
                _signal_all(process, signal.SIGTERM)
            await _ended(process)
        finally:
            _signal_all(process, signal.SIGKILL)
        await _ended(process)


async def _ended(process: Process) -> None:
    """A process that left the group can hold its pipes open for good."""
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), LAST_WORDS_S)


def _signal_all(process: Process, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
