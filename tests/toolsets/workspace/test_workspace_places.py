"""Providers, templates and workspaces, from a chat."""

import json

import pytest

from botyard.common.errors import BotyardError
from botyard.common.words import Surface
from botyard.policy.reach import findings
from botyard.resources import Target
from botyard.testing.script import Call
from harness import MEMBER, OTHER, OWNER
from working import texts, use


async def call(bot, tool, by=MEMBER, room=None, **arguments):
    bot.model.queue(Call(f"workspaces__{tool}", **arguments), "Done.")
    await bot.say("Go on.", by=by, room=room)
    return bot.results[0]


async def create(bot, **where):
    return (await call(bot, "create_workspace", **where)).text.split()[-1].rstrip(".")


async def test_a_workspace_is_seen_only_where_it_was_made(serve):
    bot = await serve("toolsets: [workspaces]")
    own = await create(bot)
    await call(bot, "write_file", workspace=own, path="notes/a.md", content="tea")
    assert (await call(bot, "read_file", workspace=own)).text == "notes/"
    assert (await call(bot, "read_file", workspace=own, path="notes/a.md")).text == "tea"
    assert own in (await call(bot, "list_workspaces")).text

    for elsewhere in ({"by": OWNER}, {"room": "hall"}):
        assert own not in (await call(bot, "list_workspaces", **elsewhere)).text
        for tool, more in (("read_file", {}), ("delete_workspace", {}), ("start_session", {"prompt": "Go"})):
            assert "There is no workspace" in (await call(bot, tool, workspace=own, **more, **elsewhere)).text

    await call(bot, "delete_workspace", workspace=own)
    assert not list((bot.root / ".botyard/workspaces").iterdir())
    assert json.loads((await call(bot, "list_workspaces")).text)["workspaces"] == []


async def test_in_a_room_others_read_and_only_its_maker_or_an_owner_changes(serve):
    bot = await serve("toolsets: [workspaces]")
    shared = {"workspace": await create(bot, room="hall"), "room": "hall"}
    assert not (await call(bot, "read_file", by=OTHER, **shared)).is_error
    assert "Only whoever" in (await call(bot, "write_file", by=OTHER, path="a", content="", **shared)).text
    assert "Only whoever" in (await call(bot, "delete_workspace", by=OTHER, **shared)).text
    assert not (await call(bot, "delete_workspace", by=OWNER, **shared)).is_error


async def test_a_template_with_credentials_is_for_the_owners_and_those_that_it_allows(serve):
    yaml = "toolsets: [workspaces]\nworkspaces: {templates: {ship: {credentials: {KEY: k-12345678}, %s}}}"
    bot = await serve(yaml % "")
    assert "ship" not in (await call(bot, "list_workspaces")).text
    for tool, more in (("create_workspace", {}), ("start_session", {"prompt": "Go"})):
        assert "mem:mia is neither" in (await call(bot, tool, template="ship", **more)).text
    assert not (await call(bot, "create_workspace", by=OWNER, template="ship")).is_error

    bot.configure(yaml % "allow: 'mem:mia'")
    own = await create(bot, template="ship")
    assert (await call(bot, "create_workspace", by=OTHER, template="ship")).is_error
    bot.configure(yaml % "allow: []")
    assert "is neither" in (await call(bot, "start_session", workspace=own, prompt="Go")).text


async def test_an_owner_makes_a_provider_and_a_template_that_a_session_then_uses(serve):
    bot = await serve("toolsets: [workspaces]\nposture: trusted")
    assert "There is no tool" in (await call(bot, "template_list")).text
    await call(bot, "provider_create", by=OWNER, name="big", fields={"limits": {"memory_mb": 4096}})
    await call(
        bot, "template_create", by=OWNER, name="a", fields={"provider": "big", "files": {"a.md": "tea"}}
    )
    listed = json.loads((await call(bot, "template_list", by=OWNER)).text)
    assert [each["name"] for each in listed] == ["default", "a"]
    assert await texts(bot, use("read", path="a.md"), template="a") == ["tea"]

    assert "unknown provider 'big'" in (await call(bot, "provider_delete", by=OWNER, name="big")).text
    assert not (await call(bot, "template_delete", by=OWNER, name="a")).is_error
    assert not (await call(bot, "provider_delete", by=OWNER, name="big")).is_error


async def test_what_reaches_the_host_is_for_the_yards_owners(serve):
    bot = await serve(files={"bots/shop.yaml": "instructions: Sell.\nowners: ['mem:mia']"})

    async def make(kind, fields):
        target = Target("mem:mia", "shop", kind, "new")
        return await bot.yard.store.write(lambda tx: bot.yard.facilities.resources.create(tx, target, fields))

    refused = {
        "provider": {
            "folder": "x",
            "sandbox": "none",
            "hosts": ["*"],
            "programs": ["a"],
            "limits": {"time": "1h"},
        },
        "template": {
            "folder": ".",
            "git": "app.git",
            "env": {"A": "b"},
            "allow": ["*"],
            "files": {"a": "${HOME}"},
        },
    }
    for kind, fields in refused.items():
        for key, value in fields.items():
            with pytest.raises(BotyardError, match="Only the yard's owners"):
                await make(kind, {key: value})
    assert "Created" in await make("template", {"git": "init", "files": {"a.md": "tea"}})


async def test_reach_says_what_each_template_opens(serve):
    bot = await serve("""
        workspaces:
          providers: {online: {hosts: example.invalid}, bare: {sandbox: none}}
          templates: {web: {provider: online}, host: {provider: bare}}
    """)
    setup, scope = bot.yard.setup(), bot.yard.scope(surface=Surface.SESSION)
    found = findings(scope, setup.toolbox(scope), setup.catalog)
    reach = {each.can: each.what for each in found if each.tool == "workspace__exec"}
    assert "with the template `host`, anything on this machine" in reach["change"]
    assert "with the template `web`, `example.invalid`" in reach["contact"]
