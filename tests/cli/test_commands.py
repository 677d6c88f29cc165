import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from botyard.cli.inspect import schema_text
from botyard.cli.start import TEMPLATES
from botyard.testing.script import Call, Fail
from botyard.testing.server import until

CHECKOUT = Path(__file__).parents[2]


def test_help_imports_nothing_heavy():
    probe = "import sys, botyard.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout
    assert not {"pydantic", "sqlalchemy", "rich", "aiohttp", "asyncio"} & set(loaded.split())


def test_the_shipped_files_are_what_init_writes():
    assert (CHECKOUT / "bot.yaml").read_text() == (TEMPLATES / "bot.yaml").read_text()
    assert (CHECKOUT / ".env.example").read_text() == (TEMPLATES / "env").read_text()
    assert (CHECKOUT / "bot.schema.json").read_text() == schema_text(), (
        "run: botyard schema > bot.schema.json"
    )


async def test_init_makes_a_yard_that_checks_and_overwrites_nothing(botyard):
    (botyard.root / "team").mkdir()
    (botyard.root / "team/.gitignore").write_text("build")
    assert (await botyard("init", "team")).status == 0
    assert (botyard.root / "team/.gitignore").read_text() == "build\n.env\n.botyard/\n"
    assert (botyard.root / "team/.env").stat().st_mode & 0o077 == 0
    assert (await botyard("-C", "team", "check")).out == "bot.yaml: assistant is ready, on the terminal\n"
    again = await botyard("init", "-C", "team")
    assert (again.status, "already exists" in again.err) == (1, True)


async def test_a_broken_yard_is_refused_with_its_mistakes(botyard):
    botyard.write_bot("toolsets: [sytem]\nownrs: []\n")
    for command, stream in (("check", "out"), ("run", "err")):
        ran = await botyard(command)
        assert ran.status == 1
        assert [line.split(": ")[0] for line in getattr(ran, stream).splitlines()] == [
            "bot.yaml:4",
            "bot.yaml:5",
        ]


async def test_tools_shows_suppression_by_surface(botyard):
    botyard.write_bot("toolsets: [system, workspace_ext]")
    chat = json.loads((await botyard("tools", "--json")).out)
    session = json.loads((await botyard("tools", "desk", "--surface", "session", "--json")).out)
    reasons = {each["id"]: each["reason"] for each in chat["withheld"]}
    assert "only in a session" in reasons["workspace_ext__sleep"]
    assert {"workspace_ext__sleep", "work__task_complete"} <= {each["id"] for each in session["offered"]}


async def test_chat_prints_the_reply_remembers_and_fails_when_the_model_does(botyard):
    botyard.write_bot()
    botyard.model.queue("Hello \x1b[2Jthere", Fail(401))
    ran = await botyard("chat", "-m", "hi")
    assert (ran.status, ran.out) == (0, "Hello [2Jthere\n")

    ran = await botyard("chat", stdin="again\n\n/status\n")
    assert ran.status == 1
    assert "`local`, owner" in ran.out
    assert botyard.model.requests[1].history[0].text.endswith("hi")


async def test_a_sleeping_session_survives_a_kill(botyard):
    botyard.write_bot("toolsets: [system, workspace_ext]")
    botyard.model.queue(
        Call("workspace_ext__sleep", seconds=86_400), Call("work__task_complete", result="rested")
    )

    async def status_is(status):
        return [row["status"] for row in json.loads((await botyard("session", "list", "--json")).out)] == [
            status
        ]

    waiting = botyard.start("session", "start", "desk", "Rest", "--wait")
    await until(lambda: botyard.model.requests)
    await until(lambda: status_is("parked"))
    waiting.signal(signal.SIGKILL)
    await waiting.ended()
    with closing(sqlite3.connect(botyard.root / ".botyard/botyard.db", isolation_level=None)) as database:
        database.execute("UPDATE dues SET at = datetime(at, '-1 day')")  # A day passes.

    server = botyard.start("run")
    try:
        await until(lambda: status_is("done"))
    finally:
        server.signal(signal.SIGTERM)
    assert (await server.ended()).returncode == 0
    assert botyard.model.requests[-1].results[0].text.startswith("Slept")


async def test_a_sessions_question_is_answered_from_another_shell(botyard):
    botyard.write_bot()
    botyard.model.queue(
        Call("system__ask_user", prompt="Which?"), Call("work__task_complete", result="shipped")
    )
    waiting = botyard.start("session", "start", "desk", "Deploy", "--wait")

    async def pending():
        return json.loads((await botyard("pending", "--json")).out)

    await until(lambda: botyard.model.requests)
    (question,) = await until(pending)
    assert (await botyard("pending", "answer", question["id"], "prod")).status == 0
    ran = await waiting.ended()
    assert (ran.returncode, ran.stdout, "Which?" in ran.stderr) == (0, "shipped\n", True)


async def test_schedules_are_previewed_listed_and_paused(botyard):
    ran = await botyard(
        "schedule",
        "preview",
        "0 9 * * 7",
        "--timezone",
        "Europe/Oslo",
        "--after",
        "2030-03-24T09:00",
        "--count",
        "2",
    )
    assert ran.out == "2030-03-31T09:00:00+02:00\n2030-04-07T09:00:00+02:00\n"
    botyard.write_bot("schedules: {id: digest, cron: '@daily', text: Hello}")
    assert (await botyard("schedule", "pause", "digest")).out == "Paused `digest`.\n"
    (row,) = json.loads((await botyard("schedule", "list", "--json")).out)
    assert (row["owner"], row["state"], row["when"]) == ("bot:desk", "paused", "cron 0 0 * * *")


async def test_the_list_says_why_a_removed_bots_schedule_will_not_run(botyard):
    botyard.write_bot()
    (scout := botyard.root / "bots/scout.yaml").parent.mkdir()
    scout.write_text("instructions: Watch.\nschedules: {id: look, every: 1d, text: Up}")
    assert "no longer" not in (await botyard("schedule", "list")).out
    scout.unlink()
    assert "Its bot is no longer in the yard." in (await botyard("schedule", "list")).out
