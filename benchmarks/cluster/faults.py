"""Three nodes under a steady load, one fault after another."""

import asyncio
import math
import os
import signal
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count, cycle
from pathlib import Path
from time import monotonic

from benchmarks.cluster.nodes import PATIENCE_S, Node, Nodes, query
from benchmarks.crash.crowd import Crowd
from benchmarks.crash.shop import Shop
from benchmarks.speed.report import print_table
from botyard.runtime.cluster.leases import TERM_S
from botyard.store.databases.postgres import WRITE_LOCK
from botyard.testing.postgres import PostgresServer

FAULTS = ("kill", "pause", "restart", "outage")
NODES = 3
TAKEOVER_S = 15
OUTAGE_S = TERM_S + 2
"""So that every lease and heartbeat has run out."""
CALM_S = 5
"""Before and after each fault."""
FEWEST_TURNS = 3
"""That a fault must interrupt, one of them inside the tool."""
LOOK_EVERY_S = 0.2
MESSAGES_IN_A_BURST = 2
"""On average."""

_CHANNELS = """
    SELECT split_part(host, 'pid ', 2)::int, node, array_agg(split_part(id, '/', 2))
    FROM leases WHERE starts_with(id, 'channel:') AND node <> '' GROUP BY 1, 2 ORDER BY count(*) DESC
"""
_TURNS = """
    SELECT substring(inputs.text FROM '[a-z]+[0-9]{6}'),
        EXISTS (SELECT FROM calls WHERE calls.input_id = inputs.id AND calls.state = 'running')
    FROM inputs
    JOIN procrastinate_jobs jobs ON jobs.lock = inputs.conversation_id AND jobs.status = 'doing'
    JOIN procrastinate_workers workers ON workers.id = jobs.worker_id
    WHERE inputs.state = 'active' AND workers.node LIKE %s
"""
_HOLDS_THE_LOCK = f"""
    SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND objid = {WRITE_LOCK % 2**32} AND application_name = %s
"""


@dataclass
class Takeover:
    """The clock starts when it is made."""

    fault: str
    crowds: list[Crowd]
    """Those whose channels were cut off."""
    interrupted: list[str]
    """The tags of the messages whose turns were."""
    began: float = field(default_factory=monotonic)

    def __post_init__(self) -> None:
        self._written_before = {tag for crowd in self.crowds for tag in crowd.sent}

    def channels_s(self) -> dict[str, float]:
        """Until each first answered a message that had been written since."""
        return {
            crowd.fake.channel: min(
                (at for tag, at in crowd.answered_at.items() if tag not in self._written_before),
                default=math.inf,
            )
            - self.began
            for crowd in self.crowds
        }

    def turns_s(self, everyone: list[Crowd]) -> float:
        """Until the last of them was answered."""
        answered_at = {tag: at for crowd in everyone for tag, at in crowd.answered_at.items()}
        return max((answered_at.get(tag, math.inf) - self.began for tag in self.interrupted), default=0)

    def slowest_s(self, everyone: list[Crowd]) -> float:
        return max(self.turns_s(everyone), *self.channels_s().values())


class Drill:
    def __init__(self, root: Path, postgres: PostgresServer, chats: int, rate: int, seed: int) -> None:
        self._root = root
        self._postgres = postgres
        self._url = postgres.new_database()
        self._rate = rate
        self._shop = Shop(chats, seed, slowest_answer_s=1, order_s=1)
        self._nodes = Nodes()
        self._numbers = count(1)
        self._takeovers: list[Takeover] = []
        self._problems: list[str] = []

    async def run(self, faults: Sequence[str]) -> None:
        async with self._shop.open():
            with self._nodes:
                try:
                    await self._start()
                    await self._under_load(faults)
                except TimeoutError:
                    missing = len(faults) - len(self._takeovers)
                    self._problems.append(
                        f"gave up waiting after {PATIENCE_S} s, with {missing} faults to go"
                    )
                with suppress(TimeoutError):  # It shows as lost messages.
                    await self._shop.close_the_books(self._nodes.until)

    def audit(self) -> list[str]:
        """Print the figures, and return what is wrong."""
        crowds, problems = self._shop.crowds, self._shop.audit()
        channels = [crowd.fake.channel for crowd in crowds]

        def cells(takeover: Takeover) -> list[str]:
            seconds = takeover.channels_s()
            return [
                takeover.fault,
                *(f"{seconds[each]:.1f}" if each in seconds else "not held" for each in channels),
                f"{takeover.turns_s(crowds):.1f}",
                str(len(takeover.interrupted)),
            ]

        headings = ["Seconds after", *map(str.title, channels), "Interrupted turns", "How many"]
        print_table(headings, map(cells, self._takeovers))
        problems += [
            f"{each.fault}: the takeover took {each.slowest_s(crowds):.1f} s, and may take {TAKEOVER_S}"
            for each in self._takeovers
            if each.slowest_s(crowds) > TAKEOVER_S
        ]
        return problems + self._problems

    async def _start(self) -> None:
        """Discord's history is read only as far back as a bot's first start, so nobody writes before it."""
        first = await self._add_node()
        connected = [f"on {crowd.fake.channel}: connected as " for crowd in self._shop.crowds]
        await self._nodes.until(lambda: all(map(first.has_logged, connected)))
        for _ in range(NODES - 1):
            await self._add_node()
        for crowd in self._shop.crowds:  # So that every chat is there before the first fault.
            for _ in crowd.people:
                await crowd.write()
        await self._nodes.until(self._shop.is_all_answered)

    async def _add_node(self) -> Node:
        """Each has a folder of its own, as it would on a machine of its own."""
        root = self._root / f"node{next(self._numbers)}"
        self._shop.write_yard(root, database=f"{self._url}?application_name={root.name}")
        return await self._nodes.start(root)

    async def _under_load(self, faults: Sequence[str]) -> None:
        strike: dict[str, Callable[[], Awaitable[None]]] = {
            "kill": self._kill,
            "pause": self._pause,
            "restart": partial(self._restart, "PostgreSQL is back at once", 0),
            "outage": partial(self._restart, f"PostgreSQL is back after {OUTAGE_S:g} s", OUTAGE_S),
        }
        is_over = asyncio.Event()
        writing = asyncio.create_task(self._write_until(is_over))
        try:
            for fault in faults:
                await asyncio.sleep(CALM_S)
                await strike[fault]()
            await asyncio.sleep(CALM_S)
        finally:
            is_over.set()
            await writing

    async def _write_until(self, is_over: asyncio.Event) -> None:
        """People do not wait for the yard, so a backlog builds up during each fault."""
        crowds = cycle(self._shop.crowds)
        while not is_over.is_set():
            await next(crowds).write()
            await asyncio.sleep(MESSAGES_IN_A_BURST / self._rate)

    async def _kill(self) -> None:
        node, takeover = await self._freeze_a_busy_holder("A node is killed")
        self._nodes.kill(node)
        await self._see_through(takeover)
        await self._add_node()

    async def _pause(self) -> None:
        node, takeover = await self._freeze_a_busy_holder("A node is paused")
        if await query(self._url, _HOLDS_THE_LOCK, node.root.name):
            takeover.fault += ", with the write lock"
        try:
            await self._see_through(takeover)
        finally:
            os.kill(node.pid, signal.SIGCONT)

    async def _restart(self, fault: str, away_s: float) -> None:
        async with asyncio.timeout(PATIENCE_S):
            while True:
                if interrupted := await self._turns_if_busy("%"):
                    break
                await asyncio.sleep(LOOK_EVERY_S)
        await asyncio.to_thread(self._postgres.stop)
        await asyncio.sleep(away_s)
        await asyncio.to_thread(self._postgres.start)
        self._shop.is_all_answered()  # Which takes note of the replies that did get out.
        answered = {tag for crowd in self._shop.crowds for tag in crowd.outcomes}
        interrupted = [tag for tag in interrupted if tag not in answered]
        await self._see_through(Takeover(fault, self._shop.crowds, interrupted))

    async def _freeze_a_busy_holder(self, fault: str) -> tuple[Node, Takeover]:
        """The node with most channels. Only once it is frozen is it certain what it has under way."""
        async with asyncio.timeout(PATIENCE_S):
            while True:
                await asyncio.sleep(LOOK_EVERY_S)
                holders = await query(self._url, _CHANNELS)
                if not (holders and await self._turns_if_busy(holders[0][1])):
                    continue
                pid, node_id, channels = holders[0]
                node = self._nodes.alive[pid]
                os.kill(node.pid, signal.SIGSTOP)
                crowds = [crowd for crowd in self._shop.crowds if crowd.fake.channel in channels]
                takeover = Takeover(fault, crowds, [])
                await asyncio.sleep(0.05)  # For a commit that it has sent.
                takeover.interrupted = await self._turns_if_busy(node_id)
                if takeover.interrupted:
                    return node, takeover
                os.kill(node.pid, signal.SIGCONT)

    async def _turns_if_busy(self, node_id: str) -> list[str]:
        turns = dict(await query(self._url, _TURNS, node_id))
        return list(turns) if len(turns) >= FEWEST_TURNS and any(turns.values()) else []

    async def _see_through(self, takeover: Takeover) -> None:
        def is_over() -> bool:
            self._shop.is_all_answered()
            return takeover.slowest_s(self._shop.crowds) < math.inf

        self._takeovers.append(takeover)
        await self._nodes.until(is_over)
