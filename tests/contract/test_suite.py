"""The suite that adapters are given, on the built-in channels, and two tests that only those can take."""

from botyard.runtime.commands import menu
from botyard.testing.contract.stage import texts
from botyard.testing.contract.suite import *  # noqa: F403
from botyard.testing.server import until
from botyard_slack.manifest import manifest
from writing import CRAWL, slow_tool


async def test_two_people_who_write_during_a_slow_tool_are_both_answered(stage, transport, monkeypatch):
    finish = slow_tool(monkeypatch)
    fake = await stage.serve(transport, toolsets=["slow"])
    stage.model.queue(CRAWL)
    place = (await fake.say("crawl", room=1)).place
    await until(lambda: stage.model.requests)
    await fake.say("one", place=place, person=1)
    await fake.say("two", place=place, person=2)
    await until(lambda: stage.yard.store.read(lambda tx: len(tx.inputs.find(state="queued")) == 2))
    finish.set()
    await stage.settle()
    # The first person's message joins their turn.
    assert texts(fake.posts) == ["re one", "re two"]


async def test_the_commands_are_in_the_platforms_menu(chat, fake):
    prefix = ""
    if fake.channel == "slack":  # Only an app's manifest can declare them.
        prefix = "desk_"
        fake.install(manifest("desk", menu()))
    await until(lambda: fake.menu)
    assert {prefix + item.name for item in menu()} <= set(fake.menu)
