"""Finds the jobs that nobody is getting on with, which Procrastinate does not do by itself."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from botyard.common.logs import get_logger
from botyard.runtime.caps import Unbilled
from botyard.runtime.claiming import announce_delay
from botyard.runtime.facilities import Facilities
from botyard.store import StoreError, Transaction
from botyard.store.workers import Roll

LOOK_EVERY_S = 0.5
HEAD_START_S = 3
"""For the node that a job is kept for. It may be full, stopping or dead."""

log = get_logger(__name__)


def hand_back(tx: Transaction, job_id: int, conversation_id: str) -> None:
    """Put a new job in the place of one, and cut off its turn.

    `retry_job` would keep the id, with which the old worker could end the new one's job. It also fails
    if another job is waiting for the conversation.
    """
    if not (tx.jobs.delete(job_id) and (conversation := tx.conversations.first(id=conversation_id))):
        return
    if tx.inputs.count(conversation_id=conversation_id, state="active"):
        conversation = tx.conversations.update(conversation, epoch=conversation.epoch + 1)
        tx.emit("turn.handed_over", conversation, epoch=conversation.epoch)
    if tx.inputs.count(conversation_id=conversation_id, state=("active", "queued")):
        tx.jobs.defer(conversation)


class Recovery:
    def __init__(
        self, facilities: Facilities, roll: Roll, fetched: set[int], queues_if_full: Callable[[], list[str]]
    ) -> None:
        """`fetched` are the jobs that this node knows it has."""
        self._store = facilities.store
        self._unbilled = facilities.get(Unbilled)
        self._roll = roll
        self._fetched = fetched
        self._queues_if_full = queues_if_full
        self._strays: set[int] = set()
        self._kept_since: dict[int, float] = {}
        self._waiting: set[int] = set()
        self._announced: set[int] = set()

    async def run(self) -> None:
        await self._roll.is_enrolled.wait()
        while True:
            with suppress(StoreError):  # The next look will find the same.
                self._unbilled.nodes = max(await self._roll.count_servers(), 1)
                await self._take_over_from_the_dead()
                await self._hand_back_strays()
                await self._end_head_starts()
                await self._announce_delays()
            await asyncio.sleep(LOOK_EVERY_S)

    async def _take_over_from_the_dead(self) -> None:
        def take_over(tx: Transaction) -> int:
            still = [job_id for job_id in stalled if self._roll.has_settled and tx.jobs.is_stalled(job_id)]
            for job_id in still:
                hand_back(tx, job_id, stalled[job_id])
            return len(still)

        stalled = await self._roll.stalled_jobs() if self._roll.has_settled else {}
        if stalled and (count := await self._store.write(take_over)):
            log.warning("A node has fallen silent. The conversations that it had (%d) are taken over.", count)

    async def _hand_back_strays(self) -> None:
        """A fetch can commit although its answer is lost. Seen twice, such a job is not merely on its way."""
        own = await self._roll.own_jobs()
        before, self._strays = self._strays, own.keys() - self._fetched

        def hand_them_back(tx: Transaction) -> None:
            for job_id in before & self._strays:
                hand_back(tx, job_id, own[job_id])

        if before & self._strays:
            await self._store.write(hand_them_back)

    async def _end_head_starts(self) -> None:
        kept, now = await self._roll.kept_jobs(), monotonic()
        self._kept_since = {job_id: self._kept_since.get(job_id, now) for job_id in kept}
        if late := [job_id for job_id, since in self._kept_since.items() if now - since >= HEAD_START_S]:
            await self._roll.offer_to_all(late)

    async def _announce_delays(self) -> None:
        """If a job is still there at the second look, then no other node has room for it either."""
        queues = self._queues_if_full()
        waiting = await self._roll.jobs_without_a_worker(queues) if queues else {}
        late, self._waiting = self._waiting & waiting.keys(), set(waiting)

        def announce(tx: Transaction) -> None:
            for job_id in late - self._announced:
                announce_delay(tx, waiting[job_id])

        if late - self._announced:
            await self._store.write(announce)
        self._announced = late
