"""Having a worker process do one job."""

import asyncio
import json
import math
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from botyard.tools import ToolError

LONGEST_MESSAGE = 10_000_000
GRACE_S = 5

Answer: TypeAlias = Callable[[str, list[Any]], Awaitable[Any]]


async def run_job(job: dict[str, Any], lifetime_s: float, answer: Answer | None = None) -> Any:
    """However this ends, the worker has stopped by then. It stops itself soon after `lifetime_s`."""
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "worker"),
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])},
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        limit=LONGEST_MESSAGE,
        start_new_session=True,  # Ctrl-C is for the yard, which lets running calls finish.
    )
    try:
        message = await _exchange(worker, job | {"lifetime_s": math.ceil(lifetime_s) + GRACE_S})
        while answer and "asks" in message:
            message = await _exchange(worker, await answer(message["asks"], message["arguments"]))
    finally:
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.communicate()
    if "error" in message:
        raise ToolError(message["error"])
    return message["result"]


async def _exchange(worker: Process, message: Any) -> Any:
    assert worker.stdin and worker.stdout and worker.stderr
    worker.stdin.write(f"{json.dumps(message)}\n".encode())
    try:
        return json.loads(await worker.stdout.readuntil())
    except asyncio.LimitOverrunError:
        raise ToolError(f"The component gave more than {LONGEST_MESSAGE:,} bytes at once.") from None
    except asyncio.IncompleteReadError:
        said = (await worker.stderr.read()).decode(errors="replace").strip().rpartition("\n")[2]
        raise ToolError(f"The component's process died: {said or f'status {await worker.wait()}'}") from None
