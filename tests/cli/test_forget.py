"""`botyard forget`, beside a running yard."""

import asyncio
import json
import subprocess
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from botyard.cli import app
from botyard.common.enclosures import Upload
from botyard.runtime.keeping import ATTACHMENTS, RESULTS, keep
from botyard.runtime.outbox import post
from botyard.store import erasing, lineage
from botyard.store.columns import tables
from botyard.testing.script import Call, Hang
from harness import MEMBER, OTHER, OWNER, STRANGER, WHOAMI
from remembering import apply, briefed, forget, use

SECRET = "xyzzy"
PAGE = {"page": "mine", "text": SECRET}
MIA = f"mem:{MEMBER}"
SETTINGS = {
    "toolsets": [
        "system",
        "bot",
        "memory",
        "mine",
        {"id": "files", "workspace": "bot"},
        {"id": "skills", "tools": ["skill_manage"]},
    ],
    "permissions": {"skill_manage": "allow"},
    "catalog": {"mine": {"python": "mine.py"}},
    "agents": {"aide": {"instructions": "Aid."}},
}
IMPERSONAL = {"checkpoints", "credentials", "leases", "logins", "resources", "resource_versions"}
FOUND_BY_HAND = {"budgets", "dues", "people", "previews", "tool_values", "triggers"}


@pytest.fixture
async def bot(serve):
    settings = SETTINGS | {"channels": {"mem": {"allow": [MEMBER, OTHER, "mia2"]}}}
    return await serve(json.dumps(settings), {"mine.py": WHOAMI})


async def erase(bot, *arguments, typed=None):
    command = ["forget", *arguments, "-C", str(bot.root)]
    return await asyncio.to_thread(CliRunner().invoke, app, command, input=typed)


def on_disk(bot, text):
    """In another process, as closing a file here would drop SQLite's locks on it."""
    files = [str(each) for each in (bot.root / ".botyard").glob("botyard.db*")]
    return subprocess.run(["grep", "-q", "-a", text, *files], check=False).returncode == 0


async def leave_traces(bot, **where):
    calls = [
        apply(f"Says {SECRET}"),
        Call("memory__knowledge", action="save", **PAGE),
        forget(f"{SECRET}!"),
        Call("bot__schedule", action="create", prompt=SECRET, every="1h"),
        Call("skills__skill_manage", action="create", name="mine", description=SECRET, body=SECRET),
        Call("system__invoke_agent", agent_id="aide", prompt=SECRET),
    ]
    bot.model.queue(calls, Call("work__task_complete", result=SECRET), f"Noted {SECRET}")
    await bot.say(f"I say {SECRET}, see /attachments/mine.txt.", **where)
    assert not any(each.is_error for each in bot.results)
    bot.model.queue(Call("mine__poke"))
    await bot.say(f"Poke {SECRET}", **where)


async def test_nothing_of_a_person_is_left_in_the_bytes_and_others_carry_on(bot):
    await use(bot, apply("Likes jam"), by="mia2")
    await use(bot, apply("Likes tea"), by=OTHER, room="hall")
    await leave_traces(bot)
    await use(bot, Call("files__write_file", path="a.txt", content=SECRET * 5000))
    await leave_traces(bot, room="hall")
    await bot.yard.store.write(
        lambda tx: keep(tx, tx.conversations.first(room="hall"), ATTACHMENTS, "mine.txt", SECRET.encode())
    )
    await bot.say("/timezone Asia/Tokyo")
    bot.model.queue(SECRET, SECRET)
    assert await bot.advance(3600) == [SECRET, SECRET]
    await use(bot, Call("memory__recall_history"), by=OTHER, room="hall")

    def enclose(tx):
        hall, turn = tx.conversations.first(room="hall", key=""), tx.inputs.last(origin="schedule")
        tx.conversations.update(hall, summary=f"Somebody said {SECRET}")
        keep(tx, hall, ATTACHMENTS, "theirs.txt", b"Minutes")
        post(
            tx,
            replace(hall.address, channel="off"),
            "",
            turn.budget_id,
            file=Upload("a", "", SECRET.encode()),
        )

    await bot.yard.store.write(enclose)
    spent = await bot.read(lambda tx: tx.spending.count())
    assert on_disk(bot, SECRET)

    result = await erase(bot, MIA, "--yes")
    assert result.exit_code == 0 and "schedules" in result.output, result.exception
    assert not on_disk(bot, SECRET) and not on_disk(bot, f"{MIA}[^2]") and not on_disk(bot, "Tokyo")
    assert on_disk(bot, "Minutes") and await bot.read(lambda tx: tx.spending.count()) == spent
    assert "Likes jam" in await briefed(bot, by="mia2")
    assert "Likes tea" in await briefed(bot, by=OTHER, room="hall")
    assert sum(each.text.endswith("Go") for each in bot.model.requests[-1].history) == 2
    assert await bot.advance(2 * 86400) == []
    await briefed(bot)
    assert len(bot.model.requests[-1].history) == 1


async def test_a_colleagues_files_stay_although_the_person_named_them(bot):
    for person in (OTHER, MEMBER):
        await use(bot, Call("files__list_files"), by=person, room="hall")

    def enclose(tx):
        hall = tx.conversations.first(room="hall")
        keep(tx, hall, ATTACHMENTS, "minutes.txt", b"Minutes")
        for call in tx.calls.find():
            keep(tx, hall, RESULTS, f"{call.id}.txt", b"A long result")

    await bot.yard.store.write(enclose)
    bot.clock.advance(1)
    bot.model.queue(Call("files__list_files"))
    await bot.say("Is /attachments/minutes.txt there?", room="hall")
    assert "/attachments/minutes.txt" in bot.results[-1].text
    await erase(bot, MIA, "--yes")
    left = await bot.read(lambda tx: tx.files.infos())
    assert [file.path for file in left] == ["/attachments/minutes.txt", "/results/1.txt"]


async def test_it_shows_what_it_will_erase_and_asks(bot):
    await use(bot, apply(SECRET))
    declined = await erase(bot, MIA, typed="n\n")
    assert declined.exit_code == 1 and "memories" in declined.output and SECRET in await briefed(bot)
    assert "Erased" in (await erase(bot, MIA, typed="y\n")).output
    assert "Nothing of" in (await erase(bot, MIA)).output
    for mistake in (MEMBER, "bot:desk"):
        assert "is not a person" in str((await erase(bot, mistake, "--yes")).exception)


async def test_a_running_turn_is_stopped_and_the_next_speaker_is_answered(bot, caplog):
    bot.model.queue(Hang(), "Hello, Max.")
    await bot.send(SECRET, room="hall")
    await bot.requests(1)
    await bot.send("Hi", room="hall", by=OTHER)
    await erase(bot, MIA, "--yes")
    await bot.settle()
    assert bot.texts() == ["Hello, Max."] and not on_disk(bot, SECRET)
    assert not [each for each in caplog.records if each.levelname == "ERROR"]


async def test_a_block_and_the_bots_notes_stay_and_a_pairing_goes(bot):
    await bot.say("Let me in", by=STRANGER)
    await use(bot, apply("Office shuts at 5", target="memory"), by=OWNER)
    await bot.say(f"/block {MIA}", by=OWNER)
    for person in (MEMBER, OWNER, STRANGER):
        await erase(bot, f"mem:{person}", "--yes")
    assert not on_disk(bot, f"mem:{OWNER}") and not on_disk(bot, f"mem:{STRANGER}")
    assert await bot.say("Hi") == []
    assert "Office shuts" in await briefed(bot, by=OTHER)


def test_every_table_is_accounted_for():
    """If this fails for a new table or column, teach store/traces.py or store/lineage.py about it."""
    columns = {name for table in tables.values() for name in table.c.keys()}  # noqa: SIM118
    columns.remove("workspace_id")  # Another person's session does not go with a workspace that it used.
    assert {name for name in columns if name.endswith("_id")} <= lineage.PARENTS.keys()
    assert {name for name in columns if name.endswith("_by")} <= set(erasing.CREDITS)
    followed = {"principal", "actor", "audience", *lineage.PARENTS}
    others = {table.name for table in tables.values() if followed.isdisjoint(table.c.keys())}
    assert others == IMPERSONAL | FOUND_BY_HAND
