import pytest

from botyard.runtime import storage
from botyard.runtime.storage import LONGEST_KEY, LONGEST_VALUE, StoredValues
from botyard.testing.script import Call
from botyard.tools import ToolError

TALLY = """
from botyard import ToolContext, tool

@tool(permission="read")
async def count(context: ToolContext):
    "Count the calls."
    await context.storage.set("calls", await context.storage.get("calls", 0) + 1)
    return await context.storage.get("calls")

@tool(permission="read")
def look(context: ToolContext):
    "Show all that a tool is told."
    return repr(vars(context))
"""
BOT = """
toolsets: [one, two, bare]
catalog:
  one: {python: tally.py, storage: true}
  two: {python: tally.py, storage: true}
  bare: {python: tally.py}
"""


async def use(bot, name):
    bot.model.queue(Call(name), "ok")
    await bot.say("go")
    return bot.results[-1].text


@pytest.fixture
async def store(serve):
    return (await serve()).yard.store


async def test_each_toolset_has_its_own_and_it_outlives_a_restart(serve):
    bot = await serve(BOT, {"tally.py": TALLY})
    assert await use(bot, "one__count") == "1"
    await bot.restart()
    assert [await use(bot, f"{name}__count") for name in ("one", "two")] == ["2", "1"]
    assert "needs `storage: true`" in await use(bot, "bare__count")


async def test_a_tool_is_not_given_the_transcript(serve):
    bot = await serve(BOT, {"tally.py": TALLY})
    bot.model.queue("Noted, a heron.")
    await bot.say("My password is marmalade.")
    told = await use(bot, "one__look")
    assert "mem:mia" in told
    assert "marmalade" not in told
    assert "heron" not in told


async def test_values_are_kept_for_one_bot(store):
    own, other = StoredValues(store, "desk", "kit"), StoredValues(store, "scout", "kit")
    await own.set("b", {"list": [1, "två"]})
    await own.set("a", None)
    await other.delete("b")
    assert (await own.keys(), await other.keys()) == (["a", "b"], [])
    assert [await own.get(key, "absent") for key in "abc"] == [None, {"list": [1, "två"]}, "absent"]
    await own.delete("b")
    assert await own.keys() == ["a"]


async def test_what_is_past_a_limit_is_refused_and_loses_nothing(store, monkeypatch):
    monkeypatch.setattr(storage, "MOST_KEYS", 1)
    values = StoredValues(store, "desk", "kit")
    await values.set("a", 1)
    await values.set("a", 2)
    for key, value, reason in [
        ("b", 1, "is full"),
        ("k" * (LONGEST_KEY + 1), 1, "at most 200 characters"),
        ("a", "v" * LONGEST_VALUE, "at most 100,000 characters"),
        ("a", object(), "only what JSON can"),
    ]:
        with pytest.raises(ToolError, match=reason):
            await values.set(key, value)
    assert (await values.keys(), await values.get("a")) == (["a"], 2)
