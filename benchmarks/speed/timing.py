"""Turns, timed. Two processes that are compared take turns, so that the machine's noise hits both."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter, process_time

from benchmarks.speed.report import Row, compared
from benchmarks.speed.subjects import Subject

PAUSE_S = 0.03
"""Between measurements, so that what one process does after its reply does not slow the other."""
CROWD = 100


@dataclass(frozen=True)
class Timing:
    median_s: float
    cpu_s: float
    """The mean for a measurement, with whatever the process did between them."""


async def alternate(
    measure: Callable[[Subject], Awaitable[float]], times: int, *subjects: Subject, pause_s: float = PAUSE_S
) -> list[Timing]:
    cpu_before = [subject.cpu_s() for subject in subjects]
    samples: list[list[float]] = [[] for _ in subjects]
    for _ in range(times):
        for subject, own in zip(subjects, samples, strict=True):
            own.append(await measure(subject))
            await asyncio.sleep(pause_s)
    return [
        Timing(median(own), (subject.cpu_s() - before) / times)
        for subject, own, before in zip(subjects, samples, cpu_before, strict=True)
    ]


async def one_at_a_time(
    measure: str, yard: Subject, baseline: Subject, turns: int, limit: float
) -> list[Row]:
    ours, theirs = await alternate(Subject.new_chat, turns, yard, baseline)
    return [
        compared(measure, ours.median_s * 1000, theirs.median_s * 1000, at_most=limit),
        compared("  CPU ms a turn", ours.cpu_s * 1000, theirs.cpu_s * 1000),
    ]


async def all_at_once(yard: Subject, relay: Subject, rounds: int) -> list[Row]:
    fakes_before = process_time()
    ours, theirs = await alternate(_crowd, rounds, yard, relay, pause_s=10 * PAUSE_S)
    fakes_s = (process_time() - fakes_before) / (2 * rounds * CROWD)
    return [
        compared(
            f"{CROWD} chats at once, turns/s", CROWD / ours.median_s, CROWD / theirs.median_s, at_least=1
        ),
        compared("  CPU ms a turn", ours.cpu_s * 1000 / CROWD, theirs.cpu_s * 1000 / CROWD),
        Row("  the fakes' CPU ms a turn", f"{fakes_s * 1000:.1f}"),
    ]


async def _crowd(subject: Subject) -> float:
    start = perf_counter()
    await asyncio.gather(*(subject.new_chat() for _ in range(CROWD)))
    return perf_counter() - start
