"""Scheduled work in a real process, on the real clock, through real SDKs and `kill -9`."""

import asyncio
import json

from botyard.runtime.parts import REPEAT_MARK
from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Call
from botyard.testing.server import until
from botyard.testing.slack import FakeSlack
from botyard.testing.telegram import FakeTelegram
from login_site import CHROMIUM_ENV, PASSWORD, USER, LoginSite, needs_chromium
from processes import Server


def remind(seen):
    if seen.last.kind == "return":
        return "Will do"
    if "remind" not in seen.prompt:
        return "pong"
    return Call("bot__schedule", action="create", text=f"Ding {seen.prompt[-1]}", after="2s")


async def test_a_reminder_fires_once_also_across_a_kill(tmp_path):
    async with FakeTelegram() as telegram, FakeModelServer(remind) as model:
        channel = telegram.settings() | {"allow": [telegram.person_id(1), telegram.person_id(2)]}
        bot = {"instructions": "Help.", "model": model.spec(), "channels": {"telegram": channel}}
        (tmp_path / "bot.yaml").write_text(json.dumps(bot))
        async with Server(tmp_path, channels=1) as server:
            first = await telegram.say("remind me in 2 seconds, number 1")
            assert (await telegram.wait_for_text("Ding 1")).place == first.place

            second = await telegram.say("remind me in 2 seconds, number 2", person=2)
            await until(lambda: any(post.place == second.place for post in telegram.posts))
            await server.kill()
            await asyncio.sleep(2)
            await server.start()
            assert (await telegram.wait_for_text("Ding 2")).place == second.place
            await telegram.say("ping", person=2)
            await telegram.wait_for_text("pong")

    # On a slow machine the kill can land in the send itself, which rightly gives a marked repeat.
    dings = [post.text for post in telegram.posts if "Ding" in post.text]
    repeat = f"{REPEAT_MARK}Ding 2"
    assert dings in (["Ding 1", "Ding 2"], ["Ding 1", repeat], ["Ding 1", "Ding 2", repeat])


@needs_chromium
async def test_a_scheduled_bot_reads_with_an_earlier_login_asks_another_bot_and_posts(tmp_path):
    async with FakeSlack() as slack, LoginSite("The price is 42.") as site, FakeModelServer() as model:
        watcher = {
            "id": "watcher",
            "instructions": "Watch.",
            "model": model.spec(),
            "toolsets": {
                "id": "bot",
                "hosts": "127.0.0.1",
                "secrets": {"site": {"value": PASSWORD, "host": "127.0.0.1"}},
            },
            "permissions": {"browser": "allow"},
            "contacts": "analyst",
            "limits": {"min_interval": "1s"},
            "channels": {"slack": slack.settings() | {"allow": slack.person_id(1)}},
        }
        (tmp_path / ".env").write_text(CHROMIUM_ENV)
        (tmp_path / "bot.yaml").write_text(json.dumps(watcher))
        (tmp_path / "bots").mkdir()
        (tmp_path / "bots/analyst.yaml").write_text(
            json.dumps({"instructions": "Analyse.", "model": model.spec()})
        )

        def script(seen):
            if seen.instructions.startswith("Analyse."):
                return "That is cheap." if "The price is 42." in seen.prompt else "I was told nothing."
            if seen.last.kind == "prompt":
                return Call("bot__browser", url=f"{site.url}/account", steps=[])
            if seen.last.name == "bot__browser":
                return Call("bot__message_bot", to="analyst", text=seen.last.text, wait=True)
            return f"The analyst says: {seen.last.text}"

        steps = [
            {"action": "type", "target": "#user", "text": USER},
            {"action": "type", "target": "#password", "secret": "site"},
            {"action": "click", "target": "#go"},
        ]
        model.script = script
        model.queue(Call("bot__browser", url=f"{site.url}/login", steps=steps), "Signed in")
        async with Server(tmp_path, channels=1) as server:
            await slack.say("sign in")
            await until(lambda: any(post.text == "Signed in" for post in slack.posts), timeout=200)
            await server.kill()

            schedule = {"id": "check", "every": "2s", "prompt": "Check.", "to": f"slack:{slack.room_id(1)}"}
            (tmp_path / "bot.yaml").write_text(json.dumps(watcher | {"schedules": schedule}))
            await server.start()
            await until(lambda: any("analyst says" in post.text for post in slack.posts), timeout=200)

    report = slack.posts[1]
    assert (report.place.room, report.text) == (slack.room_id(1), "The analyst says: That is cheap.")
    assert len(site.sessions) == 1
