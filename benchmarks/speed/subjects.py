"""The processes that are measured. Their CPU time and memory are read from Linux's /proc."""

import asyncio
import json
import os
import shlex
import signal
import sys
from asyncio.subprocess import DEVNULL, STDOUT, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.speed.fakes import InstantModel, TimedTelegram
from botyard.testing.script import Seen

WARM_UP_TURNS = 20
TOOLS = 12
BOT = {
    "id": "assistant",
    "instructions": "You are a helpful assistant. Answer briefly.",
    "toolsets": [
        "system",
        "misc",
        {"id": "web", "tools": ["web_search", "web_fetch"]},
        {"id": "bot", "tools": ["schedule"]},
        {"id": "files", "tools": ["read_file"]},
    ],
    "guests": {"permissions": {"write": "allow"}},
}

newcomers = count(1)
"""People who have not written to any bot yet."""


def cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Subject:
    root: Path
    telegram: TimedTelegram
    process: Process

    def cpu_s(self) -> float:
        return cpu_s(self.process.pid)

    def memory_mb(self) -> float:
        resident_pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(resident_pages) * os.sysconf("SC_PAGE_SIZE") / 1e6

    async def new_chat(self) -> float:
        return await self.telegram.exchange(next(newcomers))

    @asynccontextmanager
    async def profiled(self, command: str | None) -> AsyncIterator[None]:
        """Meanwhile run a profiler, whose command has `{pid}` in it and which ends on Ctrl-C."""
        if command is None:
            yield
            return
        profiler = await asyncio.create_subprocess_exec(*shlex.split(command.format(pid=self.process.pid)))
        try:
            yield
        finally:
            with suppress(ProcessLookupError):
                profiler.send_signal(signal.SIGINT)
            await profiler.wait()


def write_bot(root: Path, **settings: Any) -> None:
    root.mkdir(exist_ok=True)
    (root / "bot.yaml").write_text(json.dumps(settings))


@asynccontextmanager
async def botyard(root: Path, model: InstantModel) -> AsyncIterator[Subject]:
    async with TimedTelegram() as telegram:
        channels = {"telegram": telegram.settings() | {"allow": ["*"]}}
        write_bot(root, **BOT, model=model.spec(), channels=channels)
        async with _running(root, telegram, "-m", "botyard", "run") as subject:
            if len(offered := model.requests[-1].tools) != TOOLS:
                raise RuntimeError(f"The bot is to have {TOOLS} tools, and has: {', '.join(offered)}")
            yield subject


@asynccontextmanager
async def relay(root: Path, model: InstantModel, like: Seen) -> AsyncIterator[Subject]:
    """A relay that sends the same instructions and tools as were in the request `like`."""
    async with TimedTelegram() as telegram:
        settings = {
            "telegram": telegram.settings(),
            "model": model.spec(),
            "instructions": like.instructions,
            "tools": [tool["function"] for tool in like.body["tools"]],
        }
        root.mkdir()
        (root / "relay.json").write_text(json.dumps(settings))
        script = Path(__file__).with_name("relay.py")
        async with _running(root, telegram, "-P", str(script), "relay.json") as subject:
            yield subject


@asynccontextmanager
async def _running(root: Path, telegram: TimedTelegram, *arguments: str) -> AsyncIterator[Subject]:
    """Started without the developer's keys and proxies, and warmed up."""
    environment = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "PYTHON"))}
    log_file = root / "run.log"
    with log_file.open("w") as log:
        process = await asyncio.create_subprocess_exec(
            sys.executable, *arguments, cwd=root, env=environment, stdin=DEVNULL, stdout=log, stderr=STDOUT
        )
    try:
        subject = Subject(root, telegram, process)
        for _ in range(WARM_UP_TURNS):
            await subject.new_chat()
        yield subject
    except Exception as error:
        error.add_note(f"The log of the {root.name} process ends:\n{log_file.read_text()[-3000:]}")
        raise
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
