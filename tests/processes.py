"""Real `botyard` processes, for tests that signal them or run one beside another."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import contextmanager
from subprocess import DEVNULL, PIPE, STDOUT, CompletedProcess, Popen

from botyard.testing.server import until

PATIENCE_S = 120
"""A start takes several seconds of CPU, and many times that on a busy machine."""

_INHERITED = ("PATH", "HOME", "LANG", "LC_", "TMPDIR", "PYTHON", "COVERAGE_")


def _environment():
    """Without the developer's keys and proxies, also where a fixture outlives a test."""
    return {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}


async def botyard(root, *arguments, python=sys.executable):
    """Run a command in a yard to its end, while the test's fakes go on serving."""
    command = [python, "-m", "botyard", *arguments]
    with Popen(
        command, cwd=root, env=_environment(), stdin=DEVNULL, stdout=PIPE, stderr=PIPE, text=True
    ) as process:
        try:
            output = await asyncio.to_thread(process.communicate, timeout=PATIENCE_S)
        finally:
            process.kill()
    return CompletedProcess(command, process.returncode, *output)


class Server:
    """`botyard run` in a yard. `async with` starts it, and on leaving kills it and prints its log."""

    def __init__(self, root, *, channels=0, python=sys.executable):
        """A start is over once that many channels have connected."""
        self.root = root
        self._channels = channels
        self._python = python
        self._log_files = []

    async def __aenter__(self):
        try:
            await self.start()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        await self.kill()
        for file in self._log_files:
            print(f"--- {file.name}\n{file.read_text()}")

    @property
    def log(self):
        """What it has written since it was last started."""
        return self._log_files[-1].read_text()

    async def start(self):
        self._log_files.append(self.root / f"run-{len(self._log_files) + 1}.log")
        with self._log_files[-1].open("w") as log:
            command = [self._python, "-m", "botyard", "run"]
            self._process = Popen(
                command, cwd=self.root, env=_environment(), stdin=DEVNULL, stdout=log, stderr=STDOUT
            )
        await self.logged("Serving ")
        await self.logged(": connected as ", times=self._channels)

    async def logged(self, text, times=1):
        def is_there():
            ended = self._process.poll() is not None
            found = self.log.count(text) >= times
            assert found or not ended, f"It ended without logging {text!r}:\n{self.log}"
            return found

        await until(is_there, PATIENCE_S)

    def signal(self, number):
        self._process.send_signal(number)

    async def exit_code(self):
        await until(lambda: self._process.poll() is not None, PATIENCE_S)
        return self._process.returncode

    async def kill(self):
        self.signal(signal.SIGKILL)
        await self.exit_code()

    async def restart(self):
        await self.kill()
        await self.start()


@contextmanager
def reserved_port():
    """A port for a yard's listener, which a fake must know before the yard starts."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        # Only Linux lets the yard listen on a port that we hold, which keeps it from everybody else.
        if sys.platform != "linux":
            holder.close()
        yield port
