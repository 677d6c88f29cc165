"""What an earlier release stored opens whole, and its unfinished work goes on.

Each file in releases/ is the dump of a yard that was stopped in the state that the test describes. Never edit
one: when the format changes, add a migration and another dump.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from botyard.runtime import pending
from botyard.testing.script import SUMMARY, Call
from harness import OTHER, OWNER, STRANGER, WHOAMI, Harness

BOT = """
toolsets: [system, bot, kit, files, workspace_ext]
catalog: {kit: {python: kit.py}}
agents: {billing: {instructions: You handle refunds.}}
"""
FILES = {"kit.py": WHOAMI}


DUMPS = sorted(Path(__file__).with_name("releases").glob("*.sql"))

LATER_BOT = """
toolsets: [system, memory, {id: skills, tools: [load_skill, skill_manage]}, jar, kept, web]
catalog: {jar: {python: jar.py, storage: true, credentials: {TOKEN: "${JAR_TOKEN}"}}}
agents: {billing: {instructions: You handle refunds.}}
posture: trusted
"""
JAR = """
from botyard import ToolContext, tool

@tool
async def swap(context: ToolContext, value: str):
    "Keep a value, and return the one before."
    before = await context.storage.get("value")
    await context.storage.set("value", value)
    return f"{before} {context.credentials['TOKEN'][::-1]}"
"""


def restore(dump, root):
    (root / ".botyard").mkdir()
    (root / ".botyard/browser.key").write_text("the key of these dumps")
    with closing(sqlite3.connect(root / ".botyard/botyard.db")) as database:
        database.executescript(dump.read_text())


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
async def test_a_stored_yard_carries_on(tmp_path, dump):
    restore(dump, tmp_path)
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


@pytest.mark.parametrize("dump", DUMPS[1:], ids=lambda dump: dump.stem)
async def test_what_tools_and_owners_stored_is_there(tmp_path, dump):
    restore(dump, tmp_path)
    async with Harness(tmp_path, LATER_BOT, {"jar.py": JAR}) as bot:
        calls = [
            Call("jar__swap", value="new"),
            Call("memory__knowledge", action="query", query="ferry"),
            Call("skills__load_skill", name="brew"),
        ]
        bot.model.queue(calls)
        await bot.say("What do you have?", by=OWNER, key="stored")
        seen, (jar, page, skill) = bot.model.requests[-1], (result.text for result in bot.results)
        assert (jar, "half past two" in page, "four minutes" in skill) == ("old 321-nekot", True, True)
        assert ("Prefers tea" in seen.instructions, "misc__hash" in seen.tools) == (True, True)
        assert SUMMARY in seen.history[0].text
        assert "web__web_fetch docs.example.com" in [item.about for item in await bot.read(pending.granted)]
