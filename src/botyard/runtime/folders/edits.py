"""Recording what calls change in real folders, and undoing it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import TypeVar

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.runtime.contexts import CallContext
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.granted import off_limits, overlap
from botyard.runtime.folders.snapshots import Snapshots
from botyard.store import Transaction
from botyard.store.jobs import SILENCE_S
from botyard.store.originals import ORIGINALS_FILE, NoCopy, open_originals
from botyard.store.records import Edit
from botyard.tools import ToolError

T = TypeVar("T")

KEEP_EDITS = timedelta(days=7)
HEARTBEAT_S = 1
POLL_S = 0.1


class OnAnotherNode(BotyardError):
    def __init__(self) -> None:
        super().__init__(
            f"The copies to restore are not in this node's {ORIGINALS_FILE}. "
            "For /undo, every node needs .botyard on one shared volume."
        )


@asynccontextmanager
async def undoable(
    context: CallContext, folder: Path, only: Sequence[str] | None = None
) -> AsyncIterator[None]:
    """Whatever the block changes in the folder, or `only` at those paths in it, /undo can restore.

    Raises `ToolError`, before the block runs, if that cannot be promised.
    """
    store, history = context.facilities.store, context.facilities.get(History)

    def begin(tx: Transaction, before: str) -> Edit:
        turn = tx.inputs.first(conversation_id=context.conversation_id, state="active")
        if turn is None:
            raise ToolError("The turn was stopped, so the call did not run.")
        return tx.edits.add(
            Edit(
                root_id=turn.root_id,
                budget_id=turn.budget_id,
                principal=context.principal,
                folder=str(folder),
                whole=only is None,
                before=before,
                running_at=time.time(),
                created_at=tx.now,
            )
        )

    async def beat(edit: Edit) -> None:
        """After a crash, this tells the call's changes from those that people have made since."""
        while True:
            await asyncio.sleep(HEARTBEAT_S)
            await store.write(lambda tx: tx.edits.update(edit, running_at=time.time()))

    async with history.alone_in(folder):
        before = await history.with_snapshots(folder, lambda snapshots: snapshots.take(only))
        edit = await store.write(lambda tx: begin(tx, before))
        beating = asyncio.create_task(beat(edit))
        try:
            yield
        finally:
            beating.cancel()
            await history.close_edit(edit)


async def forget_old_originals(facilities: Facilities) -> None:
    today = facilities.clock.now().date()

    def forget() -> None:
        with open_originals(facilities.state_folder, today) as originals:
            originals.forget_unused_since(today - KEEP_EDITS - timedelta(days=1))

    if (facilities.state_folder / ORIGINALS_FILE).exists():
        await in_thread(forget)


class History:
    """What the yard's edits share."""

    def __init__(self, facilities: Facilities) -> None:
        self._facilities = facilities
        self._busy: dict[Path, asyncio.Event] = {}
        self._kept: dict[Hashable, str] = {}
        self._kept_on: date | None = None

    async def close(self) -> None:
        pass

    @asynccontextmanager
    async def alone_in(self, folder: Path) -> AsyncIterator[None]:
        """Or else one call's changes would be taken for another's."""
        while rival := next((done for other, done in self._busy.items() if overlap(folder, other)), None):
            await rival.wait()
        self._busy[folder] = asyncio.Event()
        try:
            for edit in await self._cut_short(folder):
                if Path(edit.folder).is_relative_to(folder):
                    with suppress(OnAnotherNode):
                        await self.close_edit(edit, until=edit.running_at + 2 * HEARTBEAT_S)
            yield
        finally:
            self._busy.pop(folder).set()

    async def _cut_short(self, folder: Path) -> list[Edit]:
        """The open edits that touch the folder, once those that other nodes are running have ended."""
        store = self._facilities.store
        while True:
            found = await store.read(lambda tx: tx.edits.find(after=None))
            edits = [edit for edit in found if overlap(folder, Path(edit.folder))]
            if not store.database.is_shared or all(
                time.time() - each.running_at > SILENCE_S for each in edits
            ):
                return edits
            await asyncio.sleep(POLL_S)

    async def close_edit(self, edit: Edit, until: float | None = None) -> None:
        keys = await self.with_snapshots(
            Path(edit.folder), lambda snapshots: snapshots.compare(edit.before, whole=edit.whole, until=until)
        )
        await self._facilities.store.write(
            lambda tx: (
                tx.edits.update(edit, before=keys[0], after=keys[1]) if keys else tx.edits.delete(id=edit.id)
            )
        )

    async def with_snapshots(self, folder: Path, work: Callable[[Snapshots], T]) -> T:
        facilities, today = self._facilities, self._facilities.clock.now().date()
        if self._kept_on != today:  # Each day's first use of a copy puts off its expiry.
            self._kept, self._kept_on = {}, today
        known, kept = self._kept, self._kept.copy()

        def in_transaction() -> T:
            with open_originals(facilities.state_folder, today) as originals:
                return work(Snapshots(Disk(folder, off_limits(facilities)), originals, kept))

        try:
            result = await in_thread(in_transaction)
        except NoCopy:
            if facilities.store.database.is_shared:
                raise OnAnotherNode from None
            raise
        known.update(kept)  # Only now are those copies committed.
        return result
