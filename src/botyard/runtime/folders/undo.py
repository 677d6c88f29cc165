"""Putting back what a turn changed in real folders."""

from functools import partial
from operator import methodcaller
from pathlib import Path

from botyard.agent.prompt import note
from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.runtime import transcript
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.edits import History
from botyard.runtime.outbox import verbatim
from botyard.runtime.planning import Caller
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Call, Edit

CALL = "/undo"
"""The name of the call by hand in which the command does its slow work. No tool can have it."""

MOST_NAMED = 20


async def carry_out(caller: Caller, call: Call) -> None:
    """The call's arguments are the turn's budget id. It stays pending meanwhile, so a restart finishes it."""
    try:
        report = await undo(caller.facilities, call.arguments, caller.input.actor.principal)
    except BotyardError as error:
        report = str(error)

    def finish(step: Step) -> None:
        step.tx.calls.update(call, state="done", result=report)
        step.post(report)
        step.end_turn()

    await caller.commit(finish)


async def undo(facilities: Facilities, budget_id: str, principal: str) -> str:
    """Undo a turn's edits, the latest first, and say what came of it. It is safe to repeat after a crash."""
    store, history = facilities.store, facilities.get(History)
    edits = await store.read(lambda tx: tx.edits.find(budget_id=budget_id))
    for folder in {Path(edit.folder) for edit in edits}:
        if not await in_thread(folder.is_dir):
            raise BotyardError(f"Nothing was undone, as the folder {folder.name} is gone. Put it back first.")

    outcomes: dict[str, str] = {}
    for listed in reversed(edits):
        folder = Path(listed.folder)
        async with history.alone_in(folder):
            if edit := await store.read(partial(_closed, edit=listed)):
                restore = methodcaller("restore", edit.before, edit.after)
                restored: dict[str, str] = await history.with_snapshots(folder, restore)
                outcomes |= {f"{folder.name}{path}": why for path, why in restored.items()}

    report = _report(outcomes)

    def forget(tx: Transaction) -> None:
        for edit in edits:
            tx.edits.delete(id=edit.id)
        for root in (tx.conversations.get(each) for each in {edit.root_id for edit in edits}):
            transcript.append(tx, root, note(f"{principal} used /undo on your edits to files.\n{report}"))
            tx.emit("edits.undone", root, by=principal)

    await store.write(forget)
    return report


def _closed(tx: Transaction, edit: Edit) -> Edit | None:
    """As it is now. If it was cut short, it has been closed meanwhile, or dropped for changing nothing."""
    return tx.edits.first(id=edit.id)


def _report(outcomes: dict[str, str]) -> str:
    restored = [path for path, why in outcomes.items() if not why]
    left = [f"{path}: {why}" for path, why in outcomes.items() if why]
    parts = [
        f"{heading}:\n{_listed(lines)}"
        for heading, lines in (("Undid the changes to", restored), ("Not restored", left))
        if lines
    ]
    return "\n".join(parts) or "Undone. That turn had changed no file."


def _listed(lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_NAMED:,} more"] if len(lines) > MOST_NAMED else []
    return verbatim("\n".join(sorted(lines)[:MOST_NAMED] + more))
