"""Erasing a person from a yard that may be running."""

import asyncio

from botyard.common.words import Audience
from botyard.runtime.facilities import Facilities
from botyard.runtime.stopping import stop
from botyard.runtime.workspaces.removing import forget_workspaces
from botyard.store import Transaction


async def forget(facilities: Facilities, principal: str) -> dict[str, int]:
    """Return the number of rows deleted, by table."""
    store = facilities.store

    def erase(tx: Transaction) -> dict[str, int]:
        _stop_their_work(tx, principal)
        return tx.erase(principal)

    if await store.write(lambda tx: _stop_their_work(tx, principal)):
        await asyncio.sleep(1)  # For `botyard run` to hear of it, while the rows are still there.
    await forget_workspaces(facilities, principal)
    erased = await store.write(erase)
    await store.scrub()
    return erased


def _stop_their_work(tx: Transaction, principal: str) -> bool:
    busy = {each.root_id for each in tx.inputs.find(state=("queued", "active", "paused"))}
    busy |= {each.root_id for each in tx.waits.find(state="open")}
    stopped = False
    for root in map(tx.conversations.get, busy):
        only = None if root.audience == Audience.person(principal) else principal
        stopped |= stop(tx, root, only=only, withdraw=principal)
    return stopped
