"""A session that a Telegram chat began, in a real process that is killed at each of its waits."""

import json
import sqlite3
from contextlib import closing

import aiohttp

from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Call
from botyard.testing.server import until
from botyard.testing.telegram import FakeTelegram
from processes import PATIENCE_S, Server, botyard, reserved_port
from sandboxing import needs_bubblewrap

SECRET = "a-secret-for-the-deploy-hook"
TASK = [
    Call("workspace__write", path="notes.txt", content="state: draft\n"),
    Call("workspace__edit", path="notes.txt", old="draft", new="final"),
    Call("workspace__exec", command="cat notes.txt >> ran.log; cat ran.log"),
    Call("workspace_ext__sleep", seconds=2),
    Call("workspace_ext__watch_files", globs=["inbox/*.csv"]),
    Call("workspace_ext__subscribe_to_trigger", trigger="deploy"),
    Call("system__ask_user", prompt="Ship it?", choices=["Yes", "No"]),
]


def script(seen):
    results = [message for message in seen.history if message.kind == "return"]
    if "work__task_complete" in seen.tools:
        return [*TASK, Call("work__task_complete", result="Shipped build 17.")][len(results)]
    if seen.last.kind == "return":
        return "On it."
    if "Prepare the release" in seen.prompt and not results:
        return Call("workspaces__start_session", prompt="Get it ready.")
    return "It is out: build 17." if "Shipped build 17." in seen.prompt else "pong"


def stored(root, query):
    with closing(sqlite3.connect(root / ".botyard/botyard.db")) as database:
        return [value for (value,) in database.execute(query)]


async def parked(root, kind):
    """And with every post's sending recorded, as a kill before that rightly gives a marked repeat."""
    await until(
        lambda: (
            kind in stored(root, "SELECT kind FROM waits")
            and not stored(root, "SELECT id FROM inputs WHERE state IN ('queued', 'active')")
            and not stored(root, "SELECT id FROM posts WHERE state = 'pending'")
        ),
        PATIENCE_S,
    )


@needs_bubblewrap
async def test_a_session_killed_at_every_wait_reports_to_its_chat_once(tmp_path):
    with reserved_port() as port:
        async with FakeTelegram() as telegram, FakeModelServer(script) as model:
            bot = {
                "id": "desk",
                "instructions": "Help.",
                "model": model.spec(),
                "owners": [f"telegram:{telegram.person_id(1)}"],
                "toolsets": ["system", "workspaces", "workspace_ext"],
                "triggers": [{"id": "deploy", "webhook": {"secret": SECRET, "auth": "bearer"}}],
                "channels": {"telegram": telegram.settings()},
                "yard": {"http": {"port": port}, "search": {"embeddings": False}},
            }
            (tmp_path / "bot.yaml").write_text(json.dumps(bot))
            async with Server(tmp_path, channels=1) as server:
                said = await telegram.say("Prepare the release")
                await parked(tmp_path, "sleep")
                await server.restart()

                await parked(tmp_path, "files")
                await server.kill()
                (session,) = stored(tmp_path, "SELECT id FROM conversations WHERE kind = 'session'")
                folder = tmp_path / (await botyard(tmp_path, "workspace", "path", session)).stdout.strip()
                (folder / "inbox").mkdir()
                (folder / "inbox/orders.csv").write_text("17\n")
                await server.start()

                await parked(tmp_path, "trigger")
                await server.restart()
                headers = {"Authorization": f"Bearer {SECRET}", "Idempotency-Key": "build-17"}
                url = f"http://127.0.0.1:{port}/hooks/desk/deploy"
                async with aiohttp.request("POST", url, json={"build": 17}, headers=headers) as response:
                    assert response.status == 202

                await parked(tmp_path, "question")
                await server.kill()
                await telegram.press(await telegram.wait_for_text("Ship it?"), "Yes")
                await server.start()

                await telegram.wait_for_text("It is out")
                await parked(tmp_path, "question")
                await server.restart()
                await telegram.say("ping")
                await telegram.wait_for_text("pong")

    assert {post.place for post in telegram.posts} == {said.place}
    for words in ("On it.", "Ship it?", "It is out: build 17.", "pong"):
        assert sum(words in post.text for post in telegram.posts) == 1, telegram.posts
    assert (folder / "ran.log").read_text() == "state: final\n"

    last = next(seen for seen in reversed(model.requests) if "work__task_complete" in seen.tools)
    results = [message for message in last.history if message.kind == "return"]
    assert not any(result.is_error for result in results), results
    expected = ("state: final", "Slept", "inbox/orders.csv", "17", "Yes")
    assert all(words in result.text for words, result in zip(expected, results[2:], strict=True)), results
    assert model.violations == telegram.violations == []
