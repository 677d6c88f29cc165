"""What a stretch of time cost the nodes, PostgreSQL and this process, all read from outside the nodes."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from random import expovariate
from threading import Event
from time import monotonic, process_time, thread_time

import psycopg

from benchmarks.cluster.nodes import Node, query
from benchmarks.speed.subjects import cpu_s

LOCK_SAMPLES_A_SECOND = 100

_COUNTS = """
    SELECT (SELECT sum(calls) FROM pg_stat_statements WHERE query NOT LIKE '%%pg_locks%%'),
        (SELECT count(*) FROM events), pg_snapshot_xmax(pg_current_snapshot())::text::bigint
"""


async def cost_of(work: Awaitable[object], url: str, nodes: Iterable[Node]) -> dict[str, float]:
    """Times are in seconds. A node's CPU is under its folder's name, which its connections must bear too."""
    await query(url, "CREATE EXTENSION IF NOT EXISTS pg_stat_statements")
    before, is_done = await _read(url, nodes), Event()
    sampling = asyncio.create_task(asyncio.to_thread(_sample_the_lock, url, is_done))
    try:
        await work
    finally:
        is_done.set()
    share_held, sampler_cpu_s = await sampling
    cost = {name: value - before.get(name, 0) for name, value in (await _read(url, nodes)).items()}
    return cost | {"lock": share_held * cost["time"], "fakes": cost["fakes"] - sampler_cpu_s}


async def connections(url: str) -> int:
    """The most that any node has."""
    names = await query(url, "SELECT application_name FROM pg_stat_activity WHERE application_name <> ''")
    return max(Counter(names).values())


async def _read(url: str, nodes: Iterable[Node]) -> dict[str, float]:
    reading = {node.root.name: cpu_s(node.pid) for node in nodes}
    reading |= {"time": monotonic(), "fakes": process_time()}
    for pid, client in await query(url, "SELECT pid, application_name FROM pg_stat_activity"):
        with suppress(FileNotFoundError, ProcessLookupError):  # The one that answered, for one.
            used = cpu_s(pid)
            for name in "postgres", f"postgres for {client}":
                reading[name] = reading.get(name, 0) + used
    (counts,) = await query(url, _COUNTS)
    return reading | dict(zip(("statements", "events", "commits"), map(float, counts), strict=True))


def _sample_the_lock(url: str, is_done: Event) -> tuple[float, float]:
    """The share of moments at which it is held, and this thread's CPU time.

    The moments are random, so that they cannot fall in step with the nodes' timers.
    """
    began, samples = thread_time(), list[int]()
    with psycopg.connect(url, autocommit=True) as connection:
        while not (samples and is_done.wait(expovariate(LOCK_SAMPLES_A_SECOND))):
            held = connection.execute("SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted")
            samples.append(held.rowcount)
    return sum(samples) / len(samples), thread_time() - began
