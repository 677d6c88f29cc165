import json

from typer.testing import CliRunner

from botyard.cli import app
from botyard.testing.script import Call
from botyard.testing.server import until
from harness import MEMBER, OWNER
from triggers.hooks import BEARER, SECRET

MANAGING = {"toolsets": ["trigger"], "triggers": [], "permissions": {"write": "allow", "delete": "allow"}}


async def call(bot, *calls, by=OWNER):
    bot.model.queue(*calls, "NO_REPLY")
    await bot.say("please", by=by)
    return bot.results[0].text


async def test_an_owner_makes_fires_changes_and_deletes_them(serve, hook):
    bot = await hook.serve(serve, MANAGING)
    fields = {"trigger": "t", "text": "Hi {{ payload.who }}", "to": "mem:hall"}
    await call(
        bot,
        Call("trigger_create", name="t", fields={"cron": "0 9 * * *"}),
        Call("trigger_create", kind="subscription", name="s", fields=fields),
        Call("fire_now", name="t", payload={"who": "you"}),
    )
    assert bot.texts("hall") == ["Hi you"]
    assert "posted" in await call(bot, Call("trigger_get", name="t"))
    await call(
        bot, Call("trigger_update", name="t", fields={"cron": "0 13 * * *"}), Call("fire_now", name="t")
    )
    assert "2030-01-07T13:00" in await call(bot, Call("trigger_list"))
    assert "Nothing was changed" in await call(bot, Call("trigger_delete", name="t"))
    await call(bot, Call("trigger_delete", kind="subscription", name="s"), Call("trigger_delete", name="t"))
    assert "no enabled trigger" in await call(bot, Call("fire_now", name="t"))
    await call(bot, Call("trigger_create", name="t", fields={"delay": "1s"}), by=MEMBER)
    assert bot.results[0].is_error


async def test_a_webhook_made_in_a_chat_gets_its_route_and_takes_no_secret_there(serve, hook):
    bot = await hook.serve(serve, MANAGING, {".env": f"HOOK_SECRET={SECRET}"})
    refusal = await call(
        bot, Call("trigger_create", name="hook", fields={"webhook": {"secret": "typed-here"}})
    )
    assert "botyard credential set" in refusal
    fields = {"webhook": BEARER | {"secret": "${HOOK_SECRET}"}, "text": "Rung"}
    assert hook.url in await call(
        bot, Call("trigger_create", name="hook", fields=fields), Call("trigger_list")
    )

    async def is_accepted():
        return await hook.send({}) == 202

    await until(hook.port_is_open)
    await until(is_accepted)
    await until(lambda: "Rung" in bot.texts())


def test_the_shell_lists_fires_and_shows_the_history(tmp_path, monkeypatch):
    monkeypatch.setenv("BOTYARD_DIR", str(tmp_path))
    trigger = {
        "id": "hook",
        "webhook": BEARER,
        "filter": "headers.event == 'push'",
        "text": "{{ payload.a }}",
    }
    settings = {
        "id": "desk",
        "instructions": "Hi.",
        "yard": {"public": {"port": 9000}},
        "triggers": [trigger],
    }
    (tmp_path / "bot.yaml").write_text(str(settings))

    def run(*arguments):
        result = CliRunner().invoke(app, ["trigger", *arguments, "--json"], catch_exceptions=False)
        return json.loads(result.stdout)

    assert run("list")[0]["url"] == "http://127.0.0.1:9000/hooks/desk/hook"
    run("fire", "hook")
    run("fire", "hook", "--header", "Event: push")
    run("fire", "hook", "--header", "Event: push", "--payload", '{"a": 1}')
    assert [row["outcome"] for row in run("history", "hook")] == ["filtered", "failed", "running"]
