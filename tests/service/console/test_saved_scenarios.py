"""A chat that is saved as a scenario passes `botyard test`."""

import mcp_servers
from botyard.common.words import OPERATOR
from botyard.runtime import pending
from botyard.testing.scenarios import load_scenarios, run_scenario
from botyard.testing.script import Call, Fail
from refund_desk import SCRIPTED, open_shop, refunds
from visiting import visiting


async def saved(bot, times=1):
    chat = await bot.read(lambda tx: tx.conversations.first(kind="chat", room="mia"))
    async with visiting(bot.yard) as client:
        url = f"/conversations/{chat.id}/scenario"
        for _ in range(times):
            assert (await client.post(url, headers=SCRIPTED)).status_code == 200
        assert (await client.get(url)).status_code == 200
        text = (await client.get(f"{url}.yaml")).text
    assert [each.read_text() for each in bot.root.glob("bot.*.test.yaml")] == [text] * times
    result = await run_scenario(load_scenarios(bot.root)[0])
    assert result.passed, f"{text}\n{result.report()}"
    return text, result


async def test_a_chat_with_a_handoff_and_approvals_plays_back_with_no_effect(serve):
    bot = await open_shop(serve)
    awkward = "Refund ${HOME} or $${x}: 'now' #1\nnull"
    bot.model.queue(
        [
            Call("misc__calculate", expression="1+1"),
            Call("system__invoke_agent", agent_id="billing", prompt="Hi"),
        ],
        "Seen.",
        Call("system__switch_to_agent", agent_id="billing", prompt="Refund it."),
        *(Call("shop__refund", order=7), Call("shop__refund", order=8), "Only ${7}."),
    )
    await bot.say(awkward)
    for decision in ("approve", "deny"):
        (request,) = await bot.read(pending.awaiting)
        await bot.yard.store.write(
            lambda tx, ask=request, said=decision: pending.decide(
                tx, bot.yard.setup(), OPERATOR, ask.id, said
            )
        )
        await bot.settle()
    text, result = await saved(bot, times=2)
    assert (("member", awkward) in result.conversation, "press: Deny" in text, refunds(bot)) == (1, 1, ["7"])


async def test_an_always_is_given_again_whether_it_came_before_or_within_the_chat(serve):
    bot = await open_shop(serve, more='owners: ["mem:mia"]')
    bot.model.queue(*[Call("shop__refund", order=7), "Refunded."] * 3)
    await bot.say("Refund 7")
    await bot.press("Always")
    await bot.say("Again")
    assert (await saved(bot))[0].count("press: Always") == 1

    next(bot.root.glob("*.test.yaml")).unlink()
    await bot.say("/new")
    await bot.say("Once more")
    assert (await saved(bot))[0].count("press: Always") == 1


async def test_a_servers_tools_become_stubs(serve, tmp_path):
    bot = await serve(mcp_servers.bot(mcp_servers.plain(), more={"yard": {"http": {"port": 0}}}))
    written = tmp_path / "written"
    bot.model.queue(Call("mcp__s__write", path=str(written), text="once"), "Written.")
    await bot.say("Write")
    text, _ = await saved(bot)
    assert ("called: mcp__s__write" in text, written.read_text()) == (True, "once")


async def test_what_cannot_be_played_is_said_and_secrets_stay_out(serve, monkeypatch):
    bot = await open_shop(serve)
    bot.model.queue("Noted.", Fail(400), Call("nothing_like_it"), "Sorry.")
    for text in ("My key is hunter2-hunter2", "Anyone?", "Try it"):
        await bot.say(text)
    monkeypatch.setattr("botyard.common.secrets._known", ("hunter2-hunter2",))
    text, _ = await saved(bot)
    assert ("hunter2" in text, "# Left out: " in text, "# It stops where the model called" in text) == (
        0,
        1,
        1,
    )
