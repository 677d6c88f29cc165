"""What an earlier release stored opens whole, and its unfinished work goes on.

Each file in releases/ is the dump of a yard that was stopped in the state that the test describes. Never edit
one: when the format changes, add a migration and another dump.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from botyard.runtime import pending
from botyard.runtime.workspaces import workspace_folder
from botyard.service import tokens
from botyard.store import database_at, upkeep
from botyard.store.columns import tables
from botyard.store.databases import Sqlite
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

SESSIONS_BOT = """
toolsets: [system, misc, bot, kit, files, tasks, work, workspace_ext]
catalog: {kit: {python: kit.py}}
agents: {billing: {instructions: You handle refunds.}}
channels: {mem: {allow: [mia, max, nia]}}
triggers:
  - id: builds
    webhook: {secret: the secret of these dumps}
    session: "Repair build {{ payload.number }}"
    overlap: queue
graphs:
  order:
    nodes:
      sum: {tool: calculate, with: {expression: 6 * 7}}
      colour: {question: "Which colour?"}
    output: "{{ sum }} in {{ colour }}"
"""
TOKEN = "the token of these dumps"


def restore(dump, root):
    (root / ".botyard").mkdir()
    (root / ".botyard/browser.key").write_text("the key of these dumps")
    with closing(sqlite3.connect(root / ".botyard/botyard.db")) as database:
        database.executescript(dump.read_text())


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
async def test_a_stored_yard_carries_on(tmp_path, dump):
    restore(dump, tmp_path)
    async with Harness(tmp_path, BOT, FILES) as bot:
        (request,) = [item for item in await bot.read(pending.awaiting) if item.kind == "approval"]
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


@pytest.mark.parametrize("dump", DUMPS[2:], ids=lambda dump: dump.stem)
async def test_sessions_graphs_and_triggers_carry_on(tmp_path, dump, database_url):
    restore(dump, tmp_path)
    if database_url.startswith("postgres"):
        upkeep.copy(Sqlite(tmp_path / ".botyard/botyard.db"), database_at(database_url, tmp_path))
    async with Harness(tmp_path, SESSIONS_BOT, FILES) as bot:
        (question,) = await bot.read(lambda tx: tx.waits.find(kind="question", state="open"))
        await bot.say(f"/answer {question.id} green", by="nia", key="colour")
        assert bot.results[0].text == "42 in green"

        bot.model.queue(Call("tasks__task_list"))
        await bot.say("What is there to do?", by="nia", key="tasks")
        assert "Water the plants" in bot.results[0].text
        assert (await bot.read(lambda tx: tokens.find(tx, "api", TOKEN))).principal == "mem:nia"

        watcher = await bot.read(lambda tx: tx.conversations.get(tx.watches.first().conversation_id))
        folder = await workspace_folder(bot.yard.facilities, bot.yard.setup(), watcher)
        (folder / "orders.csv").write_text("1")
        for seconds in (15, 15):
            await bot.advance(seconds)
        assert "orders.csv" in bot.results[0].text

        await bot.advance(3 * 3600)
        await bot.advance(60)
        prompts = [request.history[0].text for request in bot.model.requests[-2:]]
        assert ("Repair build 1" in prompts[0], "Repair build 2" in prompts[1]) == (True, True)


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_stored_yard_is_copied_to_postgresql_and_back_whole(tmp_path, dump, postgres):
    def records_in(database):
        engine = database.open()
        with engine.connect() as connection:
            rows = {each.name: connection.execute(each.select()).mappings().all() for each in tables.values()}
        engine.dispose()
        return {name: {row["id"]: dict(row) for row in found} for name, found in rows.items()}

    restore(dump, tmp_path)
    source, target = Sqlite(tmp_path / ".botyard/botyard.db"), database_at(postgres.new_database(), tmp_path)
    upkeep.copy(source, target)
    upkeep.backup(target, tmp_path / "back.db")
    assert records_in(target) == records_in(source) == records_in(Sqlite(tmp_path / "back.db"))
