"""Runs each conversation's turns one at a time, and conversations side by side."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager
from typing import TypeAlias

from botyard.agent.loop import run_turn
from botyard.common.words import Role
from botyard.models.contract import Progress
from botyard.runtime.caps import Unbilled, bill_stopped
from botyard.runtime.claiming import announce_delay, claim, count_failure
from botyard.runtime.facilities import Facilities
from botyard.runtime.inbox import resume_paused
from botyard.runtime.lanes import Lanes, is_only
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step
from botyard.runtime.turn import Superseded, Turn
from botyard.runtime.work import EveryInbox, Source
from botyard.store import StoreError, Transaction
from botyard.store.records import Conversation, Event, Input

Show: TypeAlias = Callable[[Conversation, Input], AbstractContextManager[Progress]]

_CUT_OFF = ("turn.stopped", "turn.handed_over")


class _Attempt:
    """One try at taking a conversation's next turn."""

    task: asyncio.Task[None]
    turn: Turn | None = None
    """Once it is claimed."""
    look_again = False
    """There may be work that no later event will announce."""

    def stop_if_older_than(self, epoch: int) -> None:
        if self.turn and self.turn.conversation.epoch < epoch:
            self.look_again = True
            self.task.cancel()


class Dispatcher:
    def __init__(
        self,
        facilities: Facilities,
        setup: Callable[[], Setup],
        show: Show,
        channel: str | None = None,
    ) -> None:
        """`show` lets people see that a turn is under way. With a `channel`, only its turns are run."""
        self._facilities = facilities
        self._store = facilities.store
        self._setup = setup
        self._show = show
        self._channel = channel
        self._lanes = Lanes(self._take_turns, facilities.clock)
        self._attempts: dict[str, _Attempt] = {}
        self._places = asyncio.Semaphore(setup().default.yard.turns_at_once)
        self._source: Source
        if self._store.database.is_shared:
            from botyard.runtime.cluster.jobs import SharedJobs

            self._source = SharedJobs(facilities, setup, self._lanes, channel)
        else:
            self._source = EveryInbox(self._store, self._lanes, channel)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On leaving, turns under way get time to finish. The rest resume in whichever process is next."""
        with self._store.subscribed(self._hear):
            async with self._source.running():
                try:
                    await self.look_for_work()
                    yield
                finally:
                    await self._lanes.close(self._setup().default.yard.drain.total_seconds())

    async def look_for_work(self) -> None:
        await self._store.write(resume_paused)
        await self._source.look_for_work()

    def _hear(self, event: Event) -> None:
        if event.conversation_id is None or self._channel not in (None, event.details["channel"]):
            return
        if event.kind == "input.added":
            self._source.input_added(event.conversation_id)
        elif event.kind in _CUT_OFF and (attempt := self._attempts.get(event.conversation_id)):
            attempt.stop_if_older_than(event.details["epoch"])

    async def _take_turns(self, conversation_id: str) -> None:
        try:
            while await self._take_turn_when_there_is_room(conversation_id):
                pass
        except Exception as error:
            if not is_only(error, StoreError):
                setup = self._setup()
                await self._write_if_ours(
                    conversation_id, lambda tx: count_failure(tx, setup, conversation_id)
                )
            raise

    async def _take_turn_when_there_is_room(self, conversation_id: str) -> bool:
        """Each turn queues anew, so a chat with many messages holds no more than one place in the line."""
        if self._places.locked() and not await self._store.write(
            lambda tx: announce_delay(tx, conversation_id)
        ):
            return False
        async with self._places:
            return not self._lanes.is_closed and await self._take_turn(conversation_id)

    async def _take_turn(self, conversation_id: str) -> bool:
        """Says whether there may be another."""
        attempt = self._attempts[conversation_id] = _Attempt()
        # A task of its own, so that /stop can cancel the turn and leave the lane running.
        attempt.task = asyncio.create_task(self._claim_and_run(conversation_id, attempt))
        unbilled = self._facilities.get(Unbilled)
        try:
            await attempt.task
        except asyncio.CancelledError:
            if (lane := asyncio.current_task()) and lane.cancelling():
                raise
            if (turn := attempt.turn) and unbilled.holds(conversation_id):
                await self._write_if_ours(
                    conversation_id,
                    lambda tx: bill_stopped(Step(tx, turn.setup, turn.conversation, turn.input), turn.scope),
                )
        finally:
            del self._attempts[conversation_id]
            unbilled.settle(conversation_id)
        return attempt.look_again

    async def _write_if_ours(self, conversation_id: str, change: Callable[[Transaction], None]) -> None:
        await self._store.write(lambda tx: change(tx) if self._source.is_ours(tx, conversation_id) else None)

    async def _claim_and_run(self, conversation_id: str, attempt: _Attempt) -> None:
        setup = self._setup()
        if setup.catalog.served:  # A command such as /tool looks at the tools as soon as it is claimed.
            conversation = await self._store.read(lambda tx: tx.conversations.first(id=conversation_id))
            if conversation and conversation.bot in setup.bots:
                await setup.ready(setup.scope_in(conversation, Role.OWNER), self._facilities)

        def begin(tx: Transaction) -> Turn | None:
            if not self._source.may_claim(tx, conversation_id):
                return None
            if (claimed := claim(tx, setup, conversation_id)) is None:
                return None
            turn = Turn(self._facilities, self._setup, setup, *claimed)
            turn.prepare(Step(tx, setup, turn.conversation, turn.input), setup)
            attempt.turn = turn  # Set here, since a /stop may be in the same commit.
            attempt.look_again = tx.inputs.count(conversation_id=conversation_id, state="queued") > 0
            return turn

        if turn := await self._store.write(begin):
            try:
                with self._show(turn.conversation, turn.input) as progress:
                    await run_turn(turn, setup.model(turn.scope), progress)
            except* Superseded:
                attempt.look_again = True
