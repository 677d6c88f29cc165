import asyncio
from contextlib import AsyncExitStack, suppress

import pytest

from botyard.common.clock import Clock
from botyard.runtime.cluster import leases
from botyard.runtime.cluster.leases import LeaseLost, Leases
from botyard.store import Store, database_at


@pytest.fixture
async def new_node(postgres_url, tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "BEAT_S", 0.1)
    async with AsyncExitStack() as stack:

        def start(url=postgres_url):
            store = Store(database_at(url, tmp_path), Clock())
            stack.push_async_callback(store.close)
            return Leases(store)

        yield start


async def test_a_lease_passes_on_when_its_holder_stops(new_node):
    first, second = new_node(), new_node()
    holds = asyncio.Queue()

    async def work(hold):
        holds.put_nowait(hold)
        await asyncio.Event().wait()

    async with second.running():
        async with first.running(), first.holding("job") as old:
            keeping = asyncio.create_task(second.keep("job", work))
            await asyncio.sleep(0.3)
            assert holds.empty()
        new = await holds.get()
        keeping.cancel()
    assert (old.epoch, new.epoch) == (1, 2)
    with pytest.raises(LeaseLost):
        await old.insist(lambda tx: None)


async def test_a_node_that_cannot_renew_lets_go_and_is_fenced(new_node, monkeypatch):
    monkeypatch.setattr(leases, "TERM_S", 0.5)
    first, second = new_node(), new_node()
    holds, stopped = [], asyncio.Event()

    async def work(hold):
        holds.append(hold)
        monkeypatch.setattr(first, "_beat", asyncio.Event().wait)
        with suppress(ExceptionGroup):  # As when an adapter has failed once.
            async with asyncio.TaskGroup() as group:
                group.create_task(asyncio.wait_for(asyncio.Event().wait(), 0))
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    async with first.running(), second.running():
        keeping = asyncio.create_task(first.keep("job", work))
        await stopped.wait()
        async with second.holding("job") as new:
            assert await new.write(lambda tx: tx.leases.current()["job"].epoch) == 2
            with pytest.raises(LeaseLost):
                await holds[0].insist(lambda tx: None)
        assert not keeping.done()
        keeping.cancel()


async def test_on_sqlite_a_lease_is_held_at_once_and_not_stored(new_node):
    alone = new_node("sqlite:///yard.db")
    async with alone.running(), alone.holding("job") as hold:
        assert await hold.write(lambda tx: tx.leases.count()) == 0
        assert hold.is_held
