import asyncio

from botyard.testing.script import Call, CutShort, Fail, Hang
from botyard.testing.server import until
from harness import OTHER, OWNER

BILLING = """
agents:
  billing: {instructions: You handle refunds., description: Refunds, toolsets: [system]}
"""


async def test_an_input_is_stamped_outside_the_cached_prefix(serve):
    bot = await serve("timezone: Pacific/Auckland")
    await bot.say("one")
    await bot.advance(3600)
    await bot.say("two")

    first, second = bot.model.requests
    assert first.prompt == "[Mia (mem:mia), Tue 2030-01-08 01:00 Pacific/Auckland]\none"
    assert second.prompt == "[Mia (mem:mia), Tue 2030-01-08 02:00 Pacific/Auckland]\ntwo"
    assert (second.instructions, second.tools, second.history[0]) == (
        first.instructions,
        first.tools,
        first.last,
    )


async def test_an_event_with_a_known_key_is_dropped_also_after_a_restart(serve):
    bot = await serve()
    await bot.say("hello", key="100")
    await bot.restart()
    assert await bot.say("hello", key="100") == []
    assert len(bot.model.requests) == 1


async def test_a_chat_takes_its_turns_in_order_while_other_chats_go_on(serve):
    bot = await serve()
    release = asyncio.Event()

    async def script(seen):
        text = seen.prompt.splitlines()[-1]
        if text == "slow":
            await release.wait()
        return f"re {text}"

    bot.model.script = script
    await bot.send("slow", room="hall")
    await bot.send("second", room="hall", by=OTHER)
    await bot.send("third", room="hall")
    await bot.send("elsewhere")
    await until(bot.texts)
    assert bot.texts() == ["re elsewhere"]
    release.set()
    await bot.settle()
    assert bot.texts("hall") == ["re slow", "re second", "re third"]


async def test_a_handoff_is_taken_at_once_and_lasts(serve):
    bot = await serve(BILLING)
    release = asyncio.Event()

    async def hand_off(seen):
        await release.wait()
        bot.model.script = lambda seen: "billing here"
        return [
            Call("system__switch_to_agent", agent_id="billing", prompt="Wants a refund"),
            Call("misc__uuid_v4"),
        ]

    bot.model.script = hand_off
    await bot.send("refund please")
    await bot.send("it was order 7")
    release.set()
    await bot.settle()

    front, handed, later = bot.model.requests
    assert "- billing: Refunds" in front.instructions
    assert handed.instructions.startswith("You handle refunds.")
    assert "misc__uuid_v4" not in handed.tools
    assert "refund please" in handed.history[0].text
    assert "Handoff note from the agent desk, not the person's words" in handed.prompt
    assert handed.results[1].text.startswith("Skipped")
    assert later.prompt.endswith("it was order 7")

    await bot.restart()
    await bot.say("still there?")
    assert bot.model.requests[-1].instructions.startswith("You handle refunds.")


async def test_agents_cannot_hand_a_chat_back_and_forth_for_ever(serve):
    bot = await serve(BILLING)

    def bounce(seen):
        if seen.results and seen.results[0].is_error:
            return "I will answer myself."
        target = "desk" if seen.instructions.startswith("You handle") else "billing"
        return Call("system__switch_to_agent", agent_id=target, prompt="yours")

    bot.model.script = bounce
    told, answer = await bot.say("hello")
    assert "budget of handoffs" in told
    assert answer == "I will answer myself."
    assert len(bot.model.requests) == 4 + 2


async def test_the_budget_ends_a_loop_and_the_next_message_has_a_new_one(serve):
    bot = await serve("limits: {model_requests: 3}")
    bot.model.script = lambda seen: Call("misc__uuid_v4")
    (told,) = await bot.say("go")
    assert "budget of model requests" in told
    assert len(bot.model.requests) == 3

    bot.model.queue("fine")
    assert await bot.say("again") == ["fine"]


async def test_requests_stop_at_the_daily_limit_until_local_midnight(serve):
    bot = await serve("limits: {usd_per_day: 1}")
    await bot.say("first")
    await bot.yard.store.write(lambda tx: tx.spending.update_all({}, usd=1.5))
    (told,) = await bot.say("second")
    assert "spending limit" in told
    await bot.advance(12 * 3600)
    assert (await bot.say("third"))[0].endswith("third")


async def test_tokens_are_recorded(serve):
    bot = await serve()
    await bot.say("hello")
    (spend,) = await bot.read(lambda tx: tx.spending.find())
    assert (spend.bot, spend.principal, spend.input_tokens, spend.output_tokens) == (
        "desk",
        "mem:mia",
        100,
        10,
    )


async def test_when_the_model_fails_the_person_gets_one_line_and_the_chat_goes_on(serve):
    bot = await serve()
    bot.model.queue(Fail(500, message="internal detail"), "back")
    assert await bot.say("hello") == ["The model could not answer."]
    assert await bot.say("again") == ["back"]


async def test_odd_replies_are_not_passed_over_in_silence(serve):
    bot = await serve()
    bot.model.queue(
        "", CutShort("Half of"), "NO_REPLY", "No", ["Let me see.", Call("misc__uuid_v4")], "Done."
    )
    assert await bot.say("1") == ["The model gave no answer. Please try again."]
    assert "cut off" in (await bot.say("2"))[0]
    assert await bot.say("3") == []
    assert await bot.say("4") == ["No"]
    assert await bot.say("5") == ["Let me see.", "Done."]


async def test_text_that_a_database_cannot_hold_is_still_answered(serve):
    bot = await serve()
    (reply,) = await bot.say("half \ud83d a pair\0")
    assert reply.endswith("half ? a pair")


async def test_an_attachment_is_mentioned_to_the_model(serve):
    bot = await serve()
    await bot.say(attachments=("photo",))
    assert "cannot open it: photo" in bot.model.requests[0].prompt


async def test_restarts_while_the_model_is_slow_are_not_the_inputs_failure(serve):
    bot = await serve()
    bot.model.queue(*[Hang()] * 4, "at last")
    await bot.send("hello")
    for attempt in range(1, 5):
        await bot.requests(attempt)
        await bot.restart()
    await bot.settle()
    assert bot.texts() == ["at last"]
    assert len(bot.model.requests[-1].history) == 1


async def test_an_input_that_fails_three_times_is_set_aside(serve):
    bot = await serve()

    def script(seen):
        if any("poison" in getattr(message, "text", "") for message in seen.history):
            raise RuntimeError("a fault that only this input finds")
        return "fine"

    bot.model.script = script
    await bot.send("poison")
    await bot.send("next")
    await until(lambda: bot.clock.advance(1) or len(bot.sent) == 2)
    assert bot.texts() == ["I failed 3 times to handle a message from Mia, so I set it aside.", "fine"]
    assert len(bot.model.requests) == 4


async def test_stopping_the_yard_lets_a_running_turn_finish(serve):
    bot = await serve("yard: {drain: 60s}")
    release = asyncio.Event()

    async def slow(seen):
        await release.wait()
        return "finished"

    bot.model.script = slow
    await bot.send("one")
    await bot.send("two")
    await bot.requests(1)
    stopping = asyncio.create_task(bot.stop())
    await asyncio.sleep(0.1)
    release.set()
    await stopping
    assert bot.texts() == ["finished"]

    await bot.start()
    await bot.settle()
    assert bot.texts() == ["finished", "finished"]


async def test_a_turn_that_was_taken_over_cannot_write(serve):
    bot = await serve()

    async def usurped(seen):
        await bot.yard.store.write(lambda tx: tx.conversations.update_all({}, epoch=99))
        bot.model.script = lambda seen: "from the new turn"
        return "from the old turn"

    bot.model.script = usurped
    assert await bot.say("hello", by=OWNER) == ["from the new turn"]


async def test_events_carry_no_text(serve):
    bot = await serve()
    bot.model.queue(Call("misc__inform_user", message="private words"), "private words")
    await bot.say("private words")
    events = await bot.read(lambda tx: tx.events.find())
    assert {"input.added", "call.started", "call.finished", "post.added", "turn.ended"} <= {
        e.kind for e in events
    }
    assert "private words" not in repr(events)
