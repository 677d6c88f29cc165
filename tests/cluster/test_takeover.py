"""Two real `botyard run` processes on all three platforms: one is frozen, the database lost, one killed.

A start is costly, so it is one story. With BOTYARD_REAL_LEASES set, nothing in it is shortened.
"""

import os
import re
import signal
from collections import Counter
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

import aiohttp
import psycopg
import pytest

from botyard.runtime.parts import REPEAT_MARK
from botyard.testing.contract.stage import settings_for, words, write_yaml
from botyard.testing.discord import FakeDiscord
from botyard.testing.model_server import FakeModelServer
from botyard.testing.platform import Fault
from botyard.testing.server import until
from botyard.testing.slack import FakeSlack
from botyard.testing.telegram import FakeTelegram
from processes import Server, reserved_port
from repeats import without_marked_repeats

SECRET = "a-secret-that-is-long-enough"
HASTE = """
from botyard.runtime.cluster import jobs, leases
from botyard.store import jobs as job_rows, workers
from botyard.store.databases import postgres

leases.TERM_S, leases.BEAT_S, jobs.BEAT_S, workers.SETTLING_S = 3, 0.2, 0.2, 1
job_rows.ALIVE = workers.ALIVE = job_rows.ALIVE.replace(f"'{job_rows.SILENCE_S} s'", "'3 s'")
workers.SILENCE_S = 3
postgres.LONGEST_PAUSE_IN_A_WRITE = "2s"
"""
WRITTEN = """
SELECT (SELECT max(id) FROM events), array(SELECT posts::text FROM posts ORDER BY id),
    array(SELECT key || value FROM checkpoints WHERE channel = 'slack' ORDER BY key)
"""
TOOL = """
from botyard import tool

@tool
def unused():
    "A yard runs this file before it opens its database."
"""


class Story:
    def __init__(self, folder, url, stack):
        self.fakes = self.telegram, self.slack, self.discord = FakeTelegram(), FakeSlack(), FakeDiscord()
        self.model = FakeModelServer(lambda seen: f"re {words(seen)}")
        self.slack.courier.ack_timeout = 1
        self.said = []
        self._folder, self._url, self._stack = folder, url, stack

    async def start(self, name):
        root, port = self._folder / name, self._stack.enter_context(reserved_port())
        bot = {
            "id": "desk",
            "instructions": "Help.",
            "model": self.model.spec(),
            "toolsets": "system",
            "while_busy": "queue",
            "triggers": [{"id": "door", "webhook": {"secret": SECRET, "auth": "bearer"}, "prompt": "Knock."}],
            "catalog": {"haste": {"python": "haste.py"}},
            "channels": {fake.channel: settings_for(fake) | {"streaming": False} for fake in self.fakes},
            "yard": {"database": self._url, "http": {"port": port}, "search": {"embeddings": False}},
        }
        write_yaml(root / "bot.yaml", bot)
        (root / "haste.py").write_text(TOOL if os.environ.get("BOTYARD_REAL_LEASES") else HASTE + TOOL)
        return await self._stack.enter_async_context(Server(root))

    async def say(self, text):
        self.said.append(text)
        for fake in self.fakes:
            await fake.say(text)

    async def knock(self, node):
        url = re.search(r"Webhook at (\S+)", node.log)[1]
        async with aiohttp.request("POST", url, headers={"Authorization": f"Bearer {SECRET}"}) as response:
            return response.status

    def replies(self, fake):
        """Telegram cannot tell whether a post arrived, so there it may come again with a mark."""
        posts = [post for post in fake.posts if "re " in post.text]
        return without_marked_repeats(posts) if fake is self.telegram else [post.text for post in posts]

    async def answered(self):
        expected = [f"re {text}" for text in self.said]
        await until(lambda: all(len(self.replies(fake)) >= len(expected) for fake in self.fakes))
        assert [sorted(self.replies(fake)) for fake in self.fakes] == [sorted(expected)] * 3
        await until(lambda: not self.sql("SELECT FROM posts WHERE state = 'pending'"))
        await until(lambda: not (self.slack.courier.waiting or self.telegram.delivery.unconfirmed))

    def traces(self):
        """All that a node could add to."""
        return [len(fake.history) for fake in self.fakes], len(self.slack.courier.acknowledged)

    def sql(self, statement):
        with psycopg.connect(self._url) as connection:
            return connection.execute(statement).fetchall()


@pytest.fixture
async def story(tmp_path, postgres_url):
    async with AsyncExitStack() as stack:
        story = Story(tmp_path, postgres_url, stack)
        for server in story.model, *story.fakes:
            await stack.enter_async_context(server)
        yield story


async def test_nothing_is_lost_or_repeated_through_a_freeze_an_outage_and_a_kill(story, postgres):
    first = await story.start("first")
    await first.logged(": connected as ", times=3)
    second = await story.start("second")
    await second.logged(": standing by as ", times=3)
    await story.say("at first")
    await story.answered()

    # It freezes with a reply in hand. What people then write is in its sockets when it wakes.
    for fake in story.fakes:
        fake.faults.extend([Fault("outage")] * 20)
    story.telegram.faults[0] = Fault("drop_before")  # So the next node must mark that reply.
    await story.say("in hand")
    await until(lambda: all(len(fake.faults) < 20 for fake in story.fakes))
    first.signal(signal.SIGSTOP)
    for fake in story.fakes:
        fake.faults.clear()
    await story.say("while frozen")
    await story.answered()
    before, stood_by = story.traces(), first.log.count(": standing by as ")
    await until(lambda: not story.sql("SELECT FROM inputs WHERE state IN ('queued', 'active')"))
    written = story.sql(WRITTEN)
    first.signal(signal.SIGCONT)
    await first.logged(": standing by as ", times=stood_by + 3)
    assert (story.traces(), story.sql(WRITTEN)) == (before, written)

    postgres.stop()
    try:
        await story.say("in the outage")
        await second.logged("lost its lease on channel", times=3)
        await story.say("later in the outage")
        assert story.traces() == before
        assert await story.knock(second) == 503
        assert len(story.telegram.delivery.unconfirmed) == 2
    finally:
        postgres.start()
    await story.answered()

    # The schedule falls due with two nodes alive, and nobody has fired it twice by the end.
    tea = {"id": "tea", "text": "Tea", "to": f"slack:{story.slack.room_id(1)}"}
    tea["at"] = (datetime.now(UTC) + timedelta(seconds=3)).isoformat()
    for node in first, second:
        with (node.root / "bot.yaml").open("a") as file:
            print("schedules:", [tea], file=file)
    await story.slack.wait_for_text("Tea")

    def held_by(node):
        return node.log.count(": connected as ") - node.log.count("lost its lease on channel")

    await max(first, second, key=held_by).kill()
    await story.say("after the kill")
    await story.answered()

    assert (
        Counter(post.text for post in story.slack.posts)["Tea"] == len(story.sql("SELECT FROM firings")) == 1
    )
    for fake in story.fakes:
        assert story.replies(fake) == [f"re {text}" for text in story.said]
        assert fake.violations == []
    assert story.telegram.posts[1].text == f"{REPEAT_MARK}re in hand"
    assert "Traceback" not in first.log + second.log
