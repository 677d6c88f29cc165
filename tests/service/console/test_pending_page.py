"""Settling what awaits a person, and retrying what failed."""

import pytest

from botyard.channel import OutcomeUnknown, Undeliverable
from botyard.common.errors import BotyardError
from botyard.runtime import pending, retrying
from botyard.runtime.parts import REPEAT_MARK
from botyard.service.console import paging
from botyard.testing.script import Call, Fail
from botyard.testing.server import until
from harness import STRANGER
from refund_desk import SCRIPTED, SHOP, open_shop, refunds
from visiting import ANY_PORT, visiting


async def retry_the_failure(bot):
    (failure,) = await bot.read(retrying.failures)
    await bot.yard.store.write(lambda tx: retrying.retry(tx, bot.yard.setup(), failure.id))
    await bot.settle()


async def press(bot, client, item_id, verb, **fields):
    response = await client.post(f"/pending/{item_id}/{verb}", data=fields, headers=SCRIPTED)
    await bot.settle()
    return response.status_code


async def test_an_approval_shows_what_it_is_for_and_is_used_once(serve):
    bot = await open_shop(serve)
    bot.model.queue(Call("shop__refund", order=7, note="<b>now</b>"), "Refunded.")
    await bot.say("Refund 7")
    (request,) = await bot.read(pending.awaiting)
    async with visiting(bot.yard) as client:
        page = (await client.get("/pending")).text
        for part in ("shop__refund", "&lt;b&gt;now", "Mia (mem:mia)", "expires", "ask before", ">Always<"):
            assert part in page
        assert '<span class="badge warn">1</span>' in (await client.get("/")).text
        assert [await press(bot, client, request.id, "decide", decision="approve") for _ in "12"] == [
            200,
            400,
        ]
        assert "Nothing awaits you" in (await client.get("/pending")).text
    assert refunds(bot) == ["7"]


async def test_a_stranger_is_let_in_and_a_question_is_answered(serve):
    bot = await open_shop(serve)
    await bot.say("hello", by=STRANGER)
    bot.model.queue(Call("system__ask_user", prompt="Which?", choices=["Red", "Blue"]), "Blue it is.")
    await bot.yard.start_session("desk", "Paint")
    await bot.settle()
    stranger, question = await bot.read(pending.awaiting)
    async with visiting(bot.yard) as client:
        assert ">Blue</button>" in (await client.get("/pending")).text
        assert await press(bot, client, question.id, "answer", text=" ") == 400
        await press(bot, client, question.id, "answer", text="Blue")
        await press(bot, client, stranger.id, "decide", decision="approve")
    assert (bot.results[0].text, "You're in" in bot.texts()[-1]) == ("Blue", True)


@pytest.mark.parametrize("failed", [False, True])
async def test_an_action_is_reported(serve, failed):
    bot = await serve(f"{ANY_PORT}toolsets: [work]\nposture: trusted")
    bot.model.queue(Call("work__platform_action", action="unlock"), "Noted.")
    await bot.say("Let me in")
    (action,) = await bot.read(pending.awaiting)
    async with visiting(bot.yard) as client:
        assert ">Report failed<" in (await client.get("/pending")).text
        assert await press(bot, client, action.id, "answer", text="It creaks", failed=failed) == 200
    assert ("It creaks" in bot.results[0].text, bot.results[0].is_error) == (True, failed)


async def test_a_failed_turn_is_retried_once(serve):
    bot = await open_shop(serve)
    bot.model.queue(Fail(400), "Here I am.")
    (why,) = await bot.say("Anyone?")
    (failure,) = await bot.read(retrying.failures)
    assert (failure.text, failure.why) == ("Anyone?", why)
    async with visiting(bot.yard) as client:
        assert ">Retry<" in (await client.get("/pending")).text
        assert [await press(bot, client, failure.id, "retry") for _ in "12"] == [200, 400]
    assert (bot.texts(), bot.model.requests[-1].prompt[-7:]) == ([why, "Here I am."], "Anyone?")


async def test_a_retried_turn_cannot_repeat_an_effect(serve):
    bot = await open_shop(serve, "allow")
    again = Call("system__call_tool", toolset_id="shop", tool_name="refund", arguments={"order": 7})
    bot.model.queue(Call("shop__refund", order=7), Fail(400))
    await bot.say("Refund 7 and 8")
    bot.model.queue([Call("shop__refund", order=7), again, Call("shop__refund", order=8)], "Done.")
    await retry_the_failure(bot)
    assert (refunds(bot), bot.results[0].text.endswith("It gave: Refunded 7")) == (["7", "8"], True)

    bot.model.queue(Call("shop__refund", order=7), "Done.")
    await bot.say("Refund 7 once more")
    assert refunds(bot) == ["7", "8", "7"]


async def test_neither_a_second_retry_nor_a_model_that_insists_repeats_it(serve):
    bot = await open_shop(serve, "allow")
    refund = Call("shop__refund", order=7)
    bot.model.queue(refund, Fail(400))
    await bot.say("Refund 7")
    for answers in ([refund, Fail(400)], [refund, refund, "Done."]):
        bot.model.queue(*answers)
        await retry_the_failure(bot)
    assert (refunds(bot), "ask for a new message" in bot.results[0].text) == (["7"], True)


async def test_a_retry_has_only_the_rights_that_its_sender_has_now(serve):
    bot = await open_shop(serve, "allow")
    bot.model.queue(Fail(400))
    await bot.say("Refund 7")
    bot.configure(f"{ANY_PORT}{SHOP}permissions: {{shop__refund: ask}}")
    await bot.restart()
    bot.model.queue(Call("shop__refund", order=7), "I have asked.")
    await retry_the_failure(bot)
    assert (refunds(bot), len(await bot.read(pending.awaiting))) == ([], 1)


async def test_a_retry_does_not_let_in_a_sender_who_has_been_removed(serve):
    bot = await open_shop(serve, "allow")
    bot.model.queue(Fail(400))
    await bot.say("Refund 7")
    bot.configure(f"{ANY_PORT}channels: {{mem: {{allow: [max]}}}}")
    await bot.restart()
    with pytest.raises(BotyardError, match="mem:mia no longer has access"):
        await retry_the_failure(bot)
    assert (len(bot.model.requests), len(await bot.read(retrying.failures))) == (1, 1)


async def test_a_set_aside_input_comes_back_with_word_of_what_had_run(serve):
    bot = await open_shop(serve, "allow")

    def break_after_the_refund(seen):
        if seen.results:
            raise RuntimeError("broken")
        return Call("shop__refund", order=7)

    bot.model.script = break_after_the_refund
    await bot.send("Refund 7")
    await until(lambda: bot.clock.advance(1) or bot.sent)
    (failure,) = await bot.read(retrying.failures)
    bot.model.script = lambda seen: "It is done."
    await bot.yard.store.write(lambda tx: retrying.retry(tx, bot.yard.setup(), failure.id))
    await bot.advance(60)
    *_, told, again = bot.model.requests[-1].history
    assert (failure.kind, again.text[-8:], "Refunded 7" in told.text) == ("set aside", "Refund 7", True)
    assert (bot.texts()[-1], refunds(bot)) == ("It is done.", ["7"])


async def test_a_failed_session_is_taken_up_again(serve):
    bot = await open_shop(serve)
    bot.model.queue(Fail(400), "Painted.")
    session = await bot.yard.start_session("desk", "Paint")
    await bot.settle()
    await retry_the_failure(bot)
    session = await bot.read(lambda tx: tx.conversations.get(session.id))
    assert (session.status, session.result) == ("done", "Painted.")


@pytest.mark.parametrize(("before", "mark"), [([], ""), ([OutcomeUnknown("cut off")], REPEAT_MARK)])
async def test_a_delivery_is_retried_once_and_marked_only_if_in_doubt(serve, before, mark):
    bot = await open_shop(serve)
    bot.model.queue("Hello.")
    bot.send_errors += [*before, Undeliverable("the bot was removed")]
    await bot.send("Hi")
    (failure,) = await until(lambda: bot.clock.advance(1) or bot.read(retrying.failures))
    async with visiting(bot.yard) as client:
        assert ("may have arrived" in (await client.get("/pending")).text) == bool(mark)
        assert [await press(bot, client, failure.id, "retry") for _ in "12"] == [200, 400]
    assert bot.texts() == [f"{mark}Hello."]


async def test_failures_are_dismissed_singly_or_all_at_once(serve):
    bot = await open_shop(serve)
    bot.model.queue(Fail(400), Fail(400))
    await bot.say("one")
    bot.send_errors.append(Undeliverable("blocked"))
    await bot.say("two")
    first, *others = await bot.read(retrying.failures)
    async with visiting(bot.yard) as client:
        assert await press(bot, client, first.id, "dismiss") == 200
        assert await bot.read(retrying.failures) == others != []
        for wrong in (first.id, "input-" + "9" * 30, "post-x"):
            assert await press(bot, client, wrong, "retry") == 400
        await client.post("/pending/dismiss-all")
    assert await bot.read(retrying.failures) == []


async def test_a_long_list_is_paged(serve, monkeypatch):
    monkeypatch.setattr(paging, "SIZE", 1)
    bot = await open_shop(serve)
    for order, speaker in ((71, "mia"), (72, "max")):
        bot.model.queue(Call("shop__refund", order=order))
        await bot.say("Refund", by=speaker)
        await bot.advance(1)
    async with visiting(bot.yard) as client:
        pages = [(await client.get(f"/pending?page={number}")).text for number in (1, 2, 3)]
    assert [("mem:mia" in each, "mem:max" in each, ">Next<" in each) for each in pages] == [
        (True, False, True),
        (False, True, False),
        (False, False, False),
    ]
