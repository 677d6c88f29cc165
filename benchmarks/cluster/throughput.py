"""Turns a second on one node and on two, and what one more node costs before it has run a turn."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.cluster import meters
from benchmarks.cluster.nodes import Nodes
from benchmarks.speed.fakes import SlowModel, TimedTelegram
from benchmarks.speed.report import print_table
from benchmarks.speed.subjects import BOT, write_bot
from botyard.testing.postgres import PostgresServer

MODEL_S = 0.2
IDLE_S = 10
ONLOOKER = "onlooker"
"""A node with only another bot. It hears of every job and event, and runs no turn."""


@dataclass(frozen=True)
class Cluster:
    url: str
    nodes: Nodes
    telegram: TimedTelegram
    chats: int

    async def talk(self, rounds: int) -> None:
        """In every chat at once, the next message follows the reply to the last."""

        async def chat(person: int) -> None:
            for _ in range(rounds):
                await self.telegram.exchange(person)

        await asyncio.gather(*map(chat, range(1, self.chats + 1)))

    async def cost_of_a_turn(self, rounds: int) -> dict[str, float]:
        cost = await meters.cost_of(self.talk(rounds), self.url, self.nodes.alive.values())
        return {name: value / (rounds * self.chats) for name, value in cost.items()}

    async def cost_of_an_idle_second(self) -> dict[str, float]:
        await asyncio.sleep(1)
        cost = await meters.cost_of(asyncio.sleep(IDLE_S), self.url, self.nodes.alive.values())
        return {name: value / cost["time"] for name, value in cost.items()}


@asynccontextmanager
async def warm_cluster(
    root: Path, postgres: PostgresServer, chats: int, *names: str
) -> AsyncIterator[Cluster]:
    """The first node holds the channel."""
    root.mkdir()
    url = postgres.new_database()
    async with SlowModel(MODEL_S) as model, TimedTelegram() as telegram:
        bot = BOT | {"channels": {"telegram": telegram.settings() | {"allow": ["*"]}}}
        with Nodes() as nodes:
            for name in names:
                yard = {"database": f"{url}?application_name={name}", "http": {"port": 0}}
                settings = {"id": name, "instructions": "Wait."} if name == ONLOOKER else bot
                write_bot(root / name, **settings, model=model.spec(), yard=yard)
                await nodes.start(root / name)
            cluster = Cluster(url, nodes, telegram, chats)
            await cluster.talk(rounds=1)
            yield cluster


async def compare(root: Path, postgres: PostgresServer, chats: int, rounds: int) -> None:
    async with warm_cluster(root / "one", postgres, chats, "first") as cluster:
        one = await cluster.cost_of_a_turn(rounds)
    async with warm_cluster(root / "two", postgres, chats, "first", "second") as cluster:
        two = await cluster.cost_of_a_turn(rounds)
        two_idle = await cluster.cost_of_an_idle_second()
        connections = await meters.connections(cluster.url)
    async with warm_cluster(root / "watched", postgres, chats, "first", ONLOOKER) as cluster:
        watched = await cluster.cost_of_a_turn(max(rounds // 2, 1))

    def both(label: str, name: str, scale: int = 1000) -> list[str]:
        return [label, *(f"{cost[name] * scale:.1f}" if name in cost else "" for cost in (one, two))]

    def onlooking(name: str) -> str:
        return f"{watched[name] * 1000 / watched['time']:.1f}"

    print_table(
        [f"{chats} chats, a model of {MODEL_S * 1000:.0f} ms", "One node", "Two nodes"],
        [
            ["Turns a second", *(f"{1 / cost['time']:.1f}" for cost in (one, two))],
            ["Write lock held, % of the time", *(f"{100 * c['lock'] / c['time']:.0f}" for c in (one, two))],
            both("Write lock held, ms a turn", "lock"),
            both("CPU ms a turn: the node with the channel", "first"),
            both("CPU ms a turn: the other node", "second"),
            both("CPU ms a turn: PostgreSQL", "postgres"),
            both("CPU ms a turn: the fakes", "fakes"),
            both("Statements a turn", "statements", 1),
            both("Commits a turn", "commits", 1),
            both("Events a turn", "events", 1),
        ],
    )
    print_table(
        ["What each node adds", ""],
        [
            ["Connections", str(connections)],
            ["Idle: statements a second", f"{two_idle['statements'] / 2:.0f}"],
            ["Idle: PostgreSQL's CPU, ms a second", f"{two_idle['postgres for second'] * 1000:.1f}"],
            ["Idle: write lock held, ms a second", f"{two_idle['lock'] * 1000 / 2:.1f}"],
            ["Beside a busy node: its own CPU, ms a second", onlooking(ONLOOKER)],
            ["Beside a busy node: PostgreSQL's CPU, ms a second", onlooking(f"postgres for {ONLOOKER}")],
        ],
    )
