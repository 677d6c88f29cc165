"""A watch holds no task. At each of its due rows, the files are compared with what the session knows."""

import asyncio
from collections.abc import Callable
from datetime import timedelta

from pydantic_core import to_json

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.runtime import waits
from botyard.runtime.budgets import mark_outside_content
from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.runtime.watches.scanning import scan, versions
from botyard.runtime.workspaces import workspace_folder
from botyard.store import Transaction
from botyard.store.records import Conversation, Due, Wait, Watch

LOOK = "look"
"""The kind of due row. Its subject is the wait."""

SOONEST = timedelta(seconds=1)
LATEST = timedelta(seconds=15)
LONGEST_SETTLING = timedelta(minutes=1)
"""A file that never stops changing, such as a log, is reported after this."""
SCAN_LIMIT_S = 10
MOST_NAMED = 100


async def look(facilities: Facilities, setup: Setup, due: Due) -> Callable[[Transaction], None]:
    """Read the disk, and return the change that follows from what is there."""

    def watching(tx: Transaction) -> tuple[Watch, Conversation] | None:
        watch = tx.watches.first(wait_id=due.subject)
        if watch and tx.waits.first(id=due.subject, state="open"):
            return watch, tx.conversations.get(watch.conversation_id)
        return None

    found: dict[str, str] | BotyardError = {}
    if watched := await facilities.store.read(watching):
        watch, conversation = watched
        try:
            folder = await workspace_folder(facilities, setup, conversation)
            async with asyncio.timeout(SCAN_LIMIT_S):  # Whatever else is due waits for this.
                found = versions(await in_thread(lambda: scan(folder, watch.globs)))
        except BotyardError as error:
            found = error

    def conclude(tx: Transaction) -> None:
        wait = tx.waits.first(id=due.subject, state="open")
        if wait and isinstance(found, BotyardError):
            waits.end(tx, wait, str(found), is_error=True)
        elif wait and isinstance(found, dict) and not _ends(tx, wait, tx.watches.get(watch.id), found):
            return
        tx.watches.update_all({"wait_id": due.subject}, wait_id=None)

    return conclude


def run_out(tx: Transaction, wait: Wait) -> None:
    """At the time-out there is a last look, so that changes made while the process was down win."""
    tx.watches.update_all({"wait_id": wait.id}, overdue=True)
    if tx.watches.first(wait_id=wait.id, settling_since=None):
        _look_again(tx, wait, timedelta(0))


def forget_ended_watches(tx: Transaction) -> None:
    for watch in tx.watches.find(wait_id=None):
        if not tx.conversations.first(id=watch.conversation_id, status="open"):
            tx.watches.delete(id=watch.id)


def _ends(tx: Transaction, wait: Wait, watch: Watch, found: dict[str, str]) -> bool:
    """Changes are reported once two looks agree, so that a file which is being written is whole."""
    if found == watch.known:
        if watch.overdue:
            waits.time_out(tx, wait.id)
            return True
        if watch.settling_since:
            tx.watches.update(watch, sighted={}, settling_since=None)
        _look_again(tx, wait, min(max((tx.now - wait.created_at) / 10, SOONEST), LATEST))
        return False
    since = watch.settling_since
    if since and (found == watch.sighted or watch.overdue or tx.now - since >= LONGEST_SETTLING):
        tx.watches.update(watch, known=found, sighted={}, settling_since=None)
        mark_outside_content(tx, wait.budget_id)  # Whoever made a file chose its name.
        waits.end(tx, wait, _report(watch, found))
        return True
    tx.watches.update(watch, sighted=found, settling_since=since or tx.now)
    _look_again(tx, wait, SOONEST)
    return False


def _look_again(tx: Transaction, wait: Wait, after: timedelta) -> None:
    """The scheduler is the caller, and needs no event to tell it. So a long watch adds none to the log."""
    channel = tx.conversations.get(wait.conversation_id).channel
    tx.dues.set(Due(kind=LOOK, subject=wait.id, at=tx.now + after, channel=channel))


def _report(watch: Watch, found: dict[str, str]) -> str:
    known = watch.known
    groups = {
        "created": found.keys() - known.keys(),
        "changed": {path for path in found.keys() & known.keys() if found[path] != known[path]},
        "deleted": known.keys() - found.keys(),
        "still_changing": {path for path in found if found[path] != watch.sighted.get(path)},
    }
    report: dict[str, list[str] | int] = {}
    for name, paths in groups.items():
        if paths:
            report[name] = sorted(paths)[:MOST_NAMED]
        if len(paths) > MOST_NAMED:
            report[f"more_{name}"] = len(paths) - MOST_NAMED
    return to_json(report).decode()
