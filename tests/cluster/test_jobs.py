"""Turns that are shared among the nodes of one database."""

import asyncio
import logging
from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from a2a_protocol.test_calling import TOKEN, Vendor, message
from botyard import BotyardError
from botyard.runtime import turn
from botyard.runtime.errands.running import Runner
from botyard.runtime.step import OUTCOME_UNKNOWN
from botyard.store import database_at, workers
from botyard.testing.script import Call, Hang
from botyard.testing.server import until
from cluster.nodes import SCHEMA

MARKING = "catalog: {marking: {python: mark.py}}\ntoolsets: [marking]\npermissions: {write: allow}"
MARK = """
from pathlib import Path
from botyard import tool

@tool
def mark():
    "A side effect."
    Path(__file__).with_name("marked").touch()
"""


def held(node, answer="late"):
    """Its model answers once the event that this returns is set."""
    release = asyncio.Event()

    async def slowly(seen):
        await release.wait()
        return answer

    node.model.script = slowly
    return release


async def test_each_input_is_answered_once_and_in_order_and_its_job_is_deleted(cluster):
    nodes = [await cluster.start() for _ in range(3)]
    for number in range(4):
        await asyncio.gather(*(nodes[number % 3].say(f"{room}{number}", room) for room in "abcde"))
    posts = await nodes[0].posts(20)
    await cluster.is_idle()
    for room in "abcde":
        assert [each for each in posts if each[3] == room] == [f"re {room}{number}" for number in range(4)]
    assert sum(len(node.model.requests) for node in nodes) == 20
    assert not cluster.sql("SELECT FROM procrastinate_events")


async def test_a_job_drains_the_inbox_and_only_one_waits_behind_it(cluster):
    node = await cluster.start()
    release = held(node)
    await node.say("first")
    await node.asked()
    for text in ("second", "third"):
        await node.say(text)
    waiting = cluster.sql("SELECT status::text, scheduled_at FROM procrastinate_jobs ORDER BY id")
    assert waiting == [("doing", None), ("todo", None)]
    async with cluster.sources[node.yard.store].connector._alone:  # So that it can fetch no other.
        release.set()
        await node.posts(3)


async def test_a_silent_nodes_turn_is_taken_over_twice_and_it_can_do_nothing_when_it_wakes(cluster):
    first = await cluster.start(MARKING, files={"mark.py": MARK})
    wake_first = held(first, Call("marking__mark"))
    await first.say("hello")
    await first.asked()
    await first.say("and this")  # With a job waiting, Procrastinate's own retry would fail.
    first.yard.store._following.cancel()  # It hears of nothing, so only the epoch can stop it.
    second = await cluster.start()
    second.model.queue(Hang())
    async with AsyncExitStack() as silent:
        async with cluster.silencing(first):
            await second.asked()
            await silent.enter_async_context(cluster.silencing(second))
            third = await cluster.start()
            finish = held(third, "from the third")
            await third.asked()
            before = cluster.sql("SELECT * FROM procrastinate_jobs ORDER BY id"), await third.epochs()
        wake_first.set()
        await until(lambda: not cluster.sources[first.yard.store]._fetched)
        assert (cluster.sql("SELECT * FROM procrastinate_jobs ORDER BY id"), await third.epochs()) == before
        finish.set()
        assert await third.posts(2) == ["from the third"] * 2
    await cluster.is_idle()
    assert not (first.root / "marked").exists()


async def test_a_node_that_is_paused_just_after_recording_a_call_does_not_begin_it(cluster, monkeypatch):
    monkeypatch.setattr(turn, "LONGEST_TRUSTED_COMMIT_S", 0.2)
    first = await cluster.start(MARKING, files={"mark.py": MARK})
    store, paused, wake = first.yard.store, asyncio.Event(), asyncio.Event()
    really_write = store.write

    async def pausing(change):
        result = await really_write(change)
        if "Turn" in change.__qualname__ and cluster.sql("SELECT FROM calls WHERE state = 'running'"):
            paused.set()
            await wake.wait()
        return result

    store.write = pausing
    store._following.cancel()
    first.model.queue(Call("marking__mark"))
    await first.say("hello")
    await asyncio.wait_for(paused.wait(), 20)
    second = await cluster.start()
    async with cluster.silencing(first):
        await second.posts()
    wake.set()
    await until(lambda: not cluster.sources[store]._fetched)
    assert second.model.requests[0].results[0].text == OUTCOME_UNKNOWN
    assert not (first.root / "marked").exists()


async def test_a_job_whose_fetch_went_unanswered_is_not_stranded(cluster):
    node = await cluster.start()
    source = cluster.sources[node.yard.store]
    async with source.connector._alone:
        await node.say("hello")
        cluster.sql("SELECT procrastinate_fetch_job_v2(NULL, %s)", source.worker_id)
    assert await node.posts() == ["re hello"]


async def test_a_worker_that_was_pruned_comes_back(cluster):
    node = await cluster.start()
    cluster.sql("DELETE FROM procrastinate_workers")
    await node.say("hello")
    assert (await node.posts(), node.yard.is_served) == (["re hello"], True)


async def test_stop_reaches_a_turn_on_another_node(cluster):
    busy = await cluster.start()
    busy.model.queue(Hang())
    await busy.say("hello")
    await busy.asked()
    await (await cluster.start()).say("/stop")
    await cluster.is_idle()
    assert await busy.posts() == ["Stopped."]


async def test_a_stopping_node_finishes_its_turn_and_hands_over_the_rest(cluster):
    leaving = await cluster.start(yard="drain: 20s")
    release = held(leaving, "from the one that left")
    await leaving.say("first")
    await leaving.asked()
    await leaving.say("second")
    staying = await cluster.start()
    stopping = asyncio.create_task(leaving.serving.aclose())
    await until(lambda: cluster.sources[leaving.yard.store]._lanes.is_closed)
    beats = "SELECT last_heartbeat FROM procrastinate_workers WHERE node = %s", leaving.yard.store.node
    last = cluster.sql(*beats)
    await until(lambda: cluster.sql(*beats) > last, 20)
    release.set()
    await stopping
    assert await staying.posts(2) == ["from the one that left", "re second"]


async def test_a_full_node_leaves_work_to_the_others(cluster):
    nodes = [await cluster.start(yard="drain: 0s, turns_at_once: 1") for _ in range(2)]
    releases = [held(node) for node in nodes]
    for room in "abc":
        await nodes[0].say("hello", room)
    assert any("Your message is saved" in post for post in await nodes[0].posts())
    await asyncio.gather(*(node.asked() for node in nodes))
    assert [len(node.model.requests) for node in nodes] == [1, 1]
    for release in releases:
        release.set()
    await cluster.is_idle()
    assert (await nodes[0].posts()).count("late") == 3


async def test_an_outage_pauses_the_yard_and_costs_no_turn(cluster, postgres, caplog):
    busy = await cluster.start()
    release = held(busy)
    await busy.say("before")
    await busy.asked()
    other, leaving = await cluster.start(), await cluster.start()
    async with cluster.silencing(other), cluster.silencing(leaving), cluster.silencing(busy):
        postgres.stop()
    try:
        saying = asyncio.create_task(other.say("during"))
        await asyncio.sleep(workers.SETTLING_S)
        await leaving.serving.aclose()
        with pytest.raises(BotyardError, match="Cannot open the database"):
            await cluster.open()
        assert not saying.done()
    finally:
        postgres.start()
    await saying
    await until(lambda: cluster.sources[other.yard.store].has_settled)
    release.set()
    assert (await busy.posts(2))[0] == "late"
    told = [each.getMessage() for each in caplog.records if each.levelno >= logging.WARNING]
    assert [sum(words in line for line in told) for words in ("Lost the", "is back", "Traceback")] == [
        3,
        3,
        0,
    ]


async def test_a_database_that_came_without_its_jobs_gets_them(cluster):
    await (await cluster.open()).say("hello")
    cluster.sql("DROP TABLE procrastinate_jobs CASCADE")
    assert await (await cluster.start()).posts() == ["re hello"]


async def test_a_later_procrastinate_migrates_the_tables_and_an_earlier_one_is_refused(cluster, tmp_path):
    (tmp_path / "99.00.00_01_pre_more.sql").write_text("CREATE TABLE procrastinate_more AS SELECT 5 % 2")
    with pytest.MonkeyPatch.context() as later:
        later.setattr("procrastinate.schema.migrations_path", tmp_path)
        for _ in range(2):
            database_at(cluster.url, tmp_path).open().dispose()
    assert cluster.sql(f"SELECT * FROM {SCHEMA}.procrastinate_more") == [(1,)]
    with pytest.raises(BotyardError, match="newer Procrastinate"):
        database_at(cluster.url, tmp_path).open()


async def test_a_terminal_runs_its_turns_only_while_no_node_does(cluster):
    terminal = await cluster.open()
    assert (await terminal.yard.ask("alone"), terminal.yard.is_served) == ("re alone", False)
    node = await cluster.start()
    assert (await terminal.yard.ask("beside"), terminal.yard.is_served) == ("re beside", True)
    assert [len(each.model.requests) for each in (terminal, node)] == [1, 1]
    await node.serving.aclose()
    assert not terminal.yard.is_served


async def test_a_schedule_fires_once_though_every_scheduler_tries(cluster):
    nodes = [await cluster.start("schedules: [{id: job, every: 1h, text: Tea}]") for _ in range(3)]
    cluster.clock.advance(3600)
    await asyncio.gather(*(node.yard.tick() for node in nodes))
    assert len(cluster.sql("SELECT FROM firings")) == 1


async def test_in_a_rollout_an_old_node_leaves_a_new_bot_and_its_schedule_alone(cluster):
    old = await cluster.start()
    scout = "id: scout\ninstructions: Look.\nschedules: [{id: job, every: 1h, prompt: Look}]"
    new = await cluster.start(files={"bots/scout.yaml": scout})
    await until(lambda: old.yard.store.read(lambda tx: tx.jobs.is_led_by_another(old.yard.store.node)))
    async with cluster.sources[new.yard.store].connector._alone:
        await new.say("for the new bot", bot="scout")
        await old.say("for either")
        assert await old.posts() == ["re for either"]
    await new.asked()
    cluster.clock.advance(3600)
    await old.yard._scheduler._tick_and_set_alarm(None)
    await new.yard._scheduler._tick_and_set_alarm(None)
    await new.asked(2)


async def test_a_bot_may_have_a_long_id(cluster):
    bot = "b" * 40
    node = await cluster.start(files={f"bots/{bot}.yaml": "instructions: Help."})
    await node.say("hello", bot=bot)
    assert await node.posts() == ["re hello"]


async def test_an_errand_is_sent_by_one_node_and_not_doubted_by_another(cluster):
    async with Vendor() as vendor:
        agents = f"{{vendor: {{url: '{vendor.url}', token: {TOKEN}, description: Sells}}}}"
        settings = f"toolsets: [bot]\ncontacts: [vendor]\na2a: {{agents: {agents}}}"
        settings += "\npermissions: {message_bot: allow}"
        late, sender = await cluster.open(settings), await cluster.start(settings)
        arrived, release = asyncio.Event(), asyncio.Event()

        async def slowly():
            arrived.set()
            await release.wait()
            return web.Response(status=400)

        vendor.instead = slowly
        sender.model.queue(message("ping"))
        await sender.say("go")
        await asyncio.wait_for(arrived.wait(), 20)
        (errand,) = await sender.yard.store.read(lambda tx: tx.errands.find())
        runner = late.yard.facilities.get(Runner)
        runner.wake(errand.thread, late.yard.setup())
        await runner._lanes.work_off(errand.thread)
        assert (cluster.sql("SELECT state FROM errands"), vendor.requests.count("POST")) == (
            [("sending",)],
            1,
        )
        release.set()
        await sender.posts()
