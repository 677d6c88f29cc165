"""What an earlier release stored opens whole, and its unfinished work goes on.

Each file in releases/ is the dump of a yard that was stopped in the state that the test describes. Never edit
one: when the format changes, add a migration and another dump.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from botyard.runtime import pending
from botyard.testing.script import Call
from harness import OTHER, OWNER, STRANGER, WHOAMI, Harness

BOT = """
toolsets: [system, bot, kit, files, workspace_ext]
catalog: {kit: {python: kit.py}}
agents: {billing: {instructions: You handle refunds.}}
"""
FILES = {"kit.py": WHOAMI}


@pytest.mark.parametrize(
    "dump", sorted(Path(__file__).with_name("releases").glob("*.sql")), ids=lambda dump: dump.stem
)
async def test_a_stored_yard_carries_on(tmp_path, dump):
    (tmp_path / ".botyard").mkdir()
    with closing(sqlite3.connect(tmp_path / ".botyard/botyard.db")) as database:
        database.executescript(dump.read_text())

    async with Harness(tmp_path, BOT, FILES) as bot:
        assert [item.kind for item in await bot.read(pending.awaiting)] == ["approval"]
        (request,) = await bot.read(pending.awaiting)
        await bot.say(f"/approve {request.id}", by=OWNER, key="approval")
        assert bot.results[0].text == "mem:mia member"

        await bot.say("and my refund?", by=OTHER, key="refund")
        seen = bot.model.requests[-1]
        assert (seen.instructions[:19], seen.history[0].text[-6:]) == ("You handle refunds.", "refund")

        bot.model.queue(Call("files__read_file", path="/notes.md"))
        await bot.say("read my notes", by=STRANGER, key="notes")
        assert ("Blåbær" in bot.results[0].text, "Asia/Tokyo" in bot.model.requests[-1].prompt) == (
            True,
            True,
        )
        assert await bot.say("already answered", by=OTHER, key="0") == []

        assert await bot.advance(3600) == ["Tea time"]
        await bot.advance(1800)
        assert bot.results[0].text == "Slept for 1h30m."
