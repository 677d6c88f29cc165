"""Running a parser on anybody's bytes, in a process that can hang, crash or run out of memory alone."""

import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread

T = TypeVar("T")


class Unreadable(BotyardError):
    """The message is a clause about a file, such as "it needs a password"."""


class Confinement:
    """The limits for one kind of work."""

    def __init__(self, *, seconds: int, megabytes: int, at_once: int) -> None:
        self.seconds = seconds
        self.megabytes = megabytes
        self._places = threading.Semaphore(at_once)

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function` must be importable by its name. A failure that it does not explain is `Unreadable`."""
        worker = await in_thread(lambda: self._finished_worker(function, arguments))
        if worker.returncode == -signal.SIGALRM:
            raise Unreadable(f"reading it took over {self.seconds} s")
        if worker.returncode:
            raise Unreadable("it is damaged, or not what its name says")
        result = pickle.loads(worker.stdout)
        if isinstance(result, BotyardError):
            raise result
        return cast(T, result)

    def _finished_worker(self, *job: object) -> subprocess.CompletedProcess[bytes]:
        with self._places:
            return subprocess.run(
                [sys.executable, "-P", "-c", f"from {__name__} import work; work()"],
                input=pickle.dumps((self.seconds, self.megabytes, *job)),
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                start_new_session=True,  # Ctrl-C is for the yard, which lets running turns finish.
            )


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
