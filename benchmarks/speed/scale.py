"""A yard that holds a great deal, against one that is nearly empty."""

import asyncio
from pathlib import Path
from time import perf_counter, process_time

from benchmarks.speed.fakes import InstantModel
from benchmarks.speed.report import Row, compared
from benchmarks.speed.seeding import LONG_CHATTER, SETTLE_S, Sizes, count_rows
from benchmarks.speed.subjects import BOT, Subject, write_bot
from benchmarks.speed.timing import alternate
from botyard.testing.script import ScriptedModel
from botyard.yard import Yard

SLOWDOWN = 1.2
IDLE_PERCENT = 1
CATCHING_UP_TURNS = 3
"""The seeded chat has never been summarised, and works off that backlog over its first turns."""
PACE_S = 1
"""Telegram takes one post a second in a chat."""


def contents(big: Path) -> str:
    chats, waits, schedules = count_rows(big, "conversations", "waits", "triggers")
    return f"{chats:,} chats, {waits:,} waits and {schedules:,} schedules"


async def long_chat(big: Subject, small: Subject, model: InstantModel, sizes: Sizes, turns: int) -> list[Row]:
    """Against the same chat in the small yard, where it has only just begun."""
    sent: dict[Path, int] = {}

    async def write(yard: Subject) -> float:
        seconds = await yard.telegram.exchange(LONG_CHATTER)
        sent[yard.root] = len(model.requests[-1].history)
        return seconds

    first_s = await write(big)
    for _ in range(CATCHING_UP_TURNS):
        await asyncio.sleep(PACE_S)
        await write(big)
    fakes_before = process_time()
    ours, theirs = await alternate(write, turns, big, small, pause_s=PACE_S / 2)
    fakes_s = (process_time() - fakes_before) / turns
    measure = f"In a chat of {sizes.messages:,} messages, median ms"
    return [
        compared(measure, ours.median_s * 1000, theirs.median_s * 1000, at_most=SLOWDOWN),
        compared("  CPU ms a turn", ours.cpu_s * 1000, theirs.cpu_s * 1000),
        Row("  the fakes' CPU ms a turn", f"{fakes_s * 1000:.1f}"),
        Row("  messages sent to the model", f"{sent[big.root]:,}", f"{sent[small.root]:,}"),
        Row("  the first turn after seeding, which summarises, ms", f"{first_s * 1000:.1f}"),
    ]


async def idle(big: Subject, small: Subject, seconds: float) -> Row:
    await asyncio.sleep(SETTLE_S)
    start, before = perf_counter(), {yard: yard.cpu_s() for yard in (big, small)}
    await asyncio.sleep(seconds)
    ours, theirs = (100 * (yard.cpu_s() - cpu_s) / (perf_counter() - start) for yard, cpu_s in before.items())
    target = f"under {IDLE_PERCENT}"
    return Row("Idle, % of a core", f"{ours:.2f}", f"{theirs:.2f}", None, target, ours < IDLE_PERCENT)


async def tasks_held(big: Path, empty: Path) -> Row:
    """Tasks cannot be counted from outside, so each database is served in this process, with no channel."""
    ours, theirs = await _tasks_while_serving(big), await _tasks_while_serving(empty)
    return Row("Tasks held", str(ours), str(theirs), None, "none for a wait", ours <= theirs)


async def _tasks_while_serving(root: Path) -> int:
    write_bot(root, **BOT)
    before = asyncio.all_tasks()
    async with Yard(root, environ={}, models=ScriptedModel()) as yard, yard.serving():
        await asyncio.sleep(SETTLE_S)
        return len(asyncio.all_tasks() - before)
