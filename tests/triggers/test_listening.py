import pytest

from botyard.common.words import Actor
from botyard.runtime.sessions import start_session
from botyard.testing.script import Call
from botyard.testing.server import until
from harness import MEMBER, OWNER

PARKING = {"toolsets": ["workspace_ext"]}
NAP = Call("sleep", seconds=1)


def listen(**arguments):
    return Call("subscribe_to_trigger", trigger="hook", **arguments)


async def begin(bot, *calls, by=OWNER):
    bot.model.queue(*calls, "Done")
    setup, actor = bot.yard.setup(), Actor(f"mem:{by}", by)
    await bot.yard.store.write(lambda tx: start_session(tx, setup, "desk", "desk", "Go", actor))
    await bot.settle()


async def results(bot):
    calls = await bot.read(lambda tx: tx.calls.find(name="subscribe_to_trigger"))
    return [call.result for call in calls]


async def test_each_firing_since_the_session_began_comes_once_in_any_order_of_filters(serve, hook):
    bot = await hook.serve(serve, PARKING)
    await hook.deliver({"n": 0})
    await begin(bot, NAP, listen(filter="payload.n == 2"), listen(), listen(filter="payload.n > 3"))
    for number in (1, 2):
        await hook.deliver({"n": number})
    await bot.advance(1)
    await bot.restart()
    for number in (3, 4):
        await hook.deliver({"n": number})
    assert [result.splitlines()[-2] for result in await results(bot)] == ['{"n": 2}', '{"n": 1}', '{"n": 4}']
    assert await bot.read(lambda tx: tx.budgets.get(tx.inputs.last().budget_id).outside_content)
    assert (await hook.outcomes())[-2:] == ["kept", "woke"]


async def test_a_wait_ends_with_a_timeout_a_failing_filter_or_its_trigger(serve, hook):
    bot = await hook.serve(serve, PARKING)
    await begin(
        bot,
        listen(filter="nope"),
        listen(timeout_seconds=9),
        listen(filter="payload.n > 1"),
        listen(),
        listen(),
    )
    await bot.advance(9)
    await hook.deliver({"n": "text"})
    bot.configure(hook.yaml(PARKING | {"triggers": []}))
    await until(lambda: bot.read(lambda tx: tx.conversations.first(kind="session", status="done")))
    expected = ["not defined", "Nothing happened", "filter failed", '"text"', "was removed"]
    assert all(words in result for words, result in zip(expected, await results(bot), strict=True))


async def test_a_delay_wakes_once_and_then_says_that_it_is_over(serve, hook):
    bot = await hook.serve(serve, PARKING, delay="1m")
    await begin(bot, listen(), listen())
    await bot.advance(60)
    first, second = await results(bot)
    assert first == "hook fired at 2030-01-07T12:01:00+00:00."
    assert "will not fire again" in second


@pytest.mark.parametrize(("listeners", "words"), [("owners", "Only an owner's"), ("members", "private")])
async def test_a_member_listens_only_where_the_trigger_says_so(serve, hook, listeners, words):
    bot = await hook.serve(serve, PARKING, listeners=listeners)
    await begin(bot, listen(), by=MEMBER)
    await hook.deliver({"a": "private"})
    assert words in (await results(bot))[0]


async def test_the_right_to_listen_is_checked_again_when_it_fires(serve, hook):
    bot = await hook.serve(serve, PARKING, listeners="members")
    await begin(bot, listen(), by=MEMBER)
    bot.configure(hook.yaml(PARKING))
    await until(lambda: bot.yard.setup().default.triggers[0].listeners == "owners")
    await hook.deliver({"a": "private"})
    assert await results(bot) == ["You may no longer wait for the trigger hook."]


async def test_old_payloads_and_outcomes_are_dropped(serve, hook, monkeypatch):
    monkeypatch.setattr("botyard.runtime.triggers.firing.KEPT_OCCURRENCES", 2)
    monkeypatch.setattr("botyard.runtime.triggers.firing.KEPT_FIRINGS", 3)
    bot = await hook.serve(serve)
    for number in range(5):
        await hook.deliver([number])
    kept = await bot.read(lambda tx: [each.values["payload"] for each in tx.occurrences.find()])
    assert (kept, len(await hook.outcomes())) == ([[3], [4]], 3)
    await bot.advance(8 * 86_400)
    assert await bot.read(lambda tx: tx.occurrences.count()) == 0
