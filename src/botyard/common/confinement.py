"""Running a parser on anybody's bytes, in a process that can hang, crash or run out of memory alone."""

import asyncio
import os
import pickle
import resource
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from botyard.common.errors import BotyardError

T = TypeVar("T")


class Unreadable(BotyardError):
    """The message is a clause about a file, such as "it needs a password"."""


class Confinement:
    """The limits for one kind of work."""

    def __init__(self, *, seconds: int, megabytes: int, at_once: int) -> None:
        self.seconds = seconds
        self.megabytes = megabytes
        self._at_once = at_once
        self._places = WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore]()

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function` must be importable by its name. A failure that it does not explain is `Unreadable`."""
        async with self._places.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(self._at_once)):
            status, answer = await _exchange(
                pickle.dumps((self.seconds, self.megabytes, function, arguments))
            )
        if status == -signal.SIGALRM:
            raise Unreadable(f"reading it took over {self.seconds} s")
        if status:
            raise Unreadable("it is damaged, or not what its name says")
        result = pickle.loads(answer)
        if isinstance(result, BotyardError):
            raise result
        return cast(T, result)


async def _exchange(job: bytes) -> tuple[int, bytes]:
    """However this ends, the worker has stopped by then."""
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", f"from {__name__} import work; work()"),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the yard, which lets running turns finish.
    )
    try:
        answer, _ = await worker.communicate(job)
        return await worker.wait(), answer
    finally:
        if worker.returncode is None:
            worker.kill()
            await worker.communicate()


def work() -> None:
    """The worker's side. It sets its own limits, so they hold even if the yard is killed."""
    seconds, megabytes, function, arguments = pickle.load(sys.stdin.buffer)
    answer, sys.stdout = sys.stdout.buffer, sys.stderr
    signal.alarm(seconds)
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * 1_000_000,) * 2)
    try:
        result = function(*arguments)
    except BotyardError as refusal:
        result = refusal
    except MemoryError:
        result = Unreadable(f"reading it took over {megabytes:,} MB of memory")
    pickle.dump(result, answer)
    answer.flush()
