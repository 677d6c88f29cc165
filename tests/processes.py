"""Real `botyard` processes, for tests that signal them or run one beside another."""

import os
import signal
from pathlib import Path
from subprocess import CompletedProcess, Popen
from tempfile import TemporaryDirectory

from botyard.testing.server import reserved_port as reserved_port
from botyard.testing.server import until
from forking import Forked

PATIENCE_S = 120
"""A start takes several seconds of CPU, and many times that on a busy machine."""

_INHERITED = ("PATH", "HOME", "LANG", "LC_", "TMPDIR", "PYTHON", "COVERAGE_")


def _environment():
    """Without the developer's keys and proxies, also where a fixture outlives a test."""
    return {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}


class Command:
    """`botyard` with some arguments, started in a yard. With a `python`, it starts cold in that one."""

    def __init__(self, root, *arguments, stdin="", env=None, python=None, log=None):
        """With a `log`, both its outputs go to that file."""
        self._folder = TemporaryDirectory()
        given, self._out, self._err = (Path(self._folder.name, name) for name in ("in", "out", "err"))
        if log:
            self._out = self._err = log
        for file, text in ((given, stdin), (self._out, ""), (self._err, "")):
            file.write_text(text)
        where = {"cwd": root, "env": env or _environment()}
        if python is None:
            self._process = Forked(arguments, stdin=given, stdout=self._out, stderr=self._err, **where)
        else:
            with given.open() as stdin, self._out.open("a") as out, self._err.open("a") as err:
                command = [python, "-m", "botyard", *arguments]
                self._process = Popen(command, stdin=stdin, stdout=out, stderr=err, **where)

    @property
    def has_ended(self):
        return self._process.poll() is not None

    def signal(self, number):
        self._process.send_signal(number)

    async def ended(self):
        """The test's fakes go on serving meanwhile."""
        try:
            await until(lambda: self.has_ended, PATIENCE_S)
        finally:
            self.signal(signal.SIGKILL)
        return CompletedProcess((), self._process.poll(), self._out.read_text(), self._err.read_text())


async def botyard(root, *arguments, **options):
    """Run a command to its end."""
    return await Command(root, *arguments, **options).ended()


class Server:
    """`botyard run` in a yard. `async with` starts it, and on leaving kills it and prints its log."""

    def __init__(self, root, *, channels=0, python=None):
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
        self._command = Command(self.root, "run", python=self._python, log=self._log_files[-1])
        await self.logged("Serving ")
        await self.logged(": connected as ", times=self._channels)

    async def logged(self, text, times=1):
        def is_there():
            ended = self._command.has_ended
            found = self.log.count(text) >= times
            assert found or not ended, f"It ended without logging {text!r}:\n{self.log}"
            return found

        await until(is_there, PATIENCE_S)

    def signal(self, number):
        self._command.signal(number)

    async def exit_code(self):
        return (await self._command.ended()).returncode

    async def kill(self):
        self.signal(signal.SIGKILL)
        await self.exit_code()

    async def restart(self):
        await self.kill()
        await self.start()
