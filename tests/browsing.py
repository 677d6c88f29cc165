"""Driving the browser tool through a harness."""

import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from botyard.testing.script import Call
from botyard.testing.server import until
from login_site import CHROMIUM_ENV

BOT = """
posture: trusted
toolsets: [system, {id: bot, hosts: [127.0.0.1, localhost]}]
"""
FILES = {".env": CHROMIUM_ENV}


def step(action, target=None, **more):
    return {"action": action, "target": target, **more}


async def settled(bot, *, after):
    """Chromium can take longer to start than the harness waits."""
    await after
    await until(lambda: bot.read(lambda tx: not tx.inputs.first(state=("queued", "active"))), timeout=200)
    await bot.settle()


async def browse(bot, url=None, *steps, session="bot", fails=False, **sender):
    """Have the model make one call, and return its result."""
    bot.model.queue(Call("bot__browser", url=url, steps=steps, session=session), "Done.")
    await settled(bot, after=bot.send("Browse.", **sender))
    (result,) = bot.results
    assert result.is_error == fails, result.text
    return result.text


def reference(text, label):
    return re.search(rf'"{label}"[^\n]*?\[ref=(\w+)\]', text)[1]


def processes():
    """The parent and command of each live process, by id."""
    if sys.platform == "linux":  # A fresh Debian has no ps.
        rows = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                state, parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:2]
                rows.append((folder.name, parent, state, (folder / "cmdline").read_bytes()))
    else:
        listing = subprocess.check_output(["ps", "-Awwo", "pid=,ppid=,stat=,args="])
        rows = [line.split(maxsplit=3) for line in listing.splitlines()]
    return {int(pid): (int(parent), command) for pid, parent, state, command in rows if b"Z" not in state}


def browser_processes(owner):
    """The ids of Playwright's driver and of Chromium, if that process has started them."""
    live = processes()
    drivers = [pid for pid, (parent, command) in live.items() if parent == owner and b"run-driver" in command]
    return drivers + [pid for pid, (parent, _) in live.items() if parent in drivers]
