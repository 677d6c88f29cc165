"""`botyard session logs`."""

import asyncio
import json
import sys
from dataclasses import fields
from typing import Any

from botyard.cli.app import printable
from botyard.runtime import logbook
from botyard.runtime.sessions.overview import Standing, find_session, standing
from botyard.store import Transaction
from botyard.yard import Yard

LONGEST_LINE = 1000
_ENDED = ("done", "failed", "cancelled")


async def print_logs(
    yard: Yard, session_id: str, *, follow: bool, full: bool, details: bool, as_json: bool
) -> None:
    """The log goes to stdout, and how the session stands to stderr."""

    def look(tx: Transaction) -> tuple[list[logbook.Line], Standing]:
        session = find_session(tx, session_id)
        return logbook.lines_of(tx, session, details=details), standing(tx, session)

    if as_json and not follow:
        lines, _ = await yard.store.read(look)
        print(json.dumps([_as_data(line) for line in lines], indent=2))
        return

    printed: set[str] = set()
    changed = asyncio.Event()
    with yard.store.subscribed(lambda event: changed.set()):
        while True:
            lines, now = await yard.store.read(look)
            for line in (line for line in lines if line.id not in printed):
                text = logbook.as_text(line, None if full else LONGEST_LINE)
                print(json.dumps(_as_data(line)) if as_json else printable(text), flush=True)
                printed.add(line.id)
            if not follow or now.status in _ENDED:
                break
            await changed.wait()
            changed.clear()
    why = f" {now.result}" if now.status == "failed" else ""
    waiting = f", waiting for {now.waits_for}" if now.waits_for else ""
    print(printable(f"The session is {now.status}{waiting}.{why}"), file=sys.stderr)


def _as_data(line: logbook.Line) -> dict[str, Any]:
    """Without the details that it does not have."""
    unset = {each.name: each.default for each in fields(line)}
    data = {name: value for name, value in vars(line).items() if value != unset[name]}
    return data | {"at": line.at and line.at.isoformat(timespec="seconds")}
