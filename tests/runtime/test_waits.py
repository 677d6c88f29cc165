"""Questions, children and sessions."""

import asyncio

import pytest

from botyard.common.words import OPERATOR
from botyard.runtime import pending
from botyard.testing.script import Call, Fail, Hang
from botyard.testing.server import until
from harness import MEMBER, OTHER, OWNER

ASK = Call("system__ask_user", prompt="Which one?", choices=["staging", "prod"])
INVOKE = Call("system__invoke_agent", agent_id="scout", prompt="Find out")
SCOUT = """
agents:
  scout:
    instructions: You are the scout.
    toolsets: [system, workspace_ext]
    allowed_tools: [ask_user, sleep]
    operations: {summarise: "Summarise this: {prompt}"}
"""


def done(result):
    return Call("work__task_complete", result=result)


async def question_id(bot):
    return (await bot.read(lambda tx: tx.waits.first(kind="question", state="open"))).id


async def test_on_a_chat_a_question_ends_the_turn_and_later_calls_are_skipped(serve):
    bot = await serve()
    bot.model.queue([ASK, Call("misc__inform_user", message="too soon")])
    assert await bot.say("deploy") == ["Which one?"]
    assert len(bot.model.requests) == 1

    await bot.restart()
    await bot.press("prod")
    assert bot.model.requests[-1].prompt.endswith("]\nprod")
    assert bot.results[1].text.startswith("Skipped")
    assert await bot.press("staging") == ["That question is no longer open."]


@pytest.mark.parametrize("answer", [{"text": "staging I think"}, {"attachments": ("photo",)}])
async def test_whatever_the_person_says_next_is_the_answer_even_without_a_mention(serve, answer):
    bot = await serve()
    bot.model.queue(ASK, "Understood")
    await bot.say("deploy", room="hall")
    assert await bot.say("chatter", room="hall", by=OTHER, addressed=False) == []
    assert await bot.say(**answer, room="hall", addressed=False) == ["Understood"]
    assert await bot.say("more chatter", room="hall", addressed=False) == []


async def test_a_press_is_checked_against_what_was_stored(serve):
    bot = await serve()
    bot.model.queue(ASK)
    await bot.say("deploy", room="hall")
    assert await bot.press("prod", room="hall", by=OTHER) == ["That question is for someone else."]
    assert await bot.say(button=f"{await question_id(bot)}:7", room="hall") == [
        "That is not one of the choices."
    ]
    assert await bot.say(button="nonsense", room="hall") == ["There is no question with that id."]
    assert len(bot.model.requests) == 1


async def test_a_child_has_its_own_transcript_and_its_answer_is_the_result(serve):
    bot = await serve(SCOUT)
    bot.model.queue(
        Call("system__invoke_agent", agent_id="scout", prompt="a text", operation="summarise"),
        done("short"),
        "It is short",
    )
    assert await bot.say("private context") == ["It is short"]

    parent, child, _ = bot.model.requests
    assert "work__task_complete" not in parent.tools
    assert child.tools == ["system__ask_user", "work__task_complete"]
    assert [message.text.splitlines()[1] for message in child.history] == ["Summarise this: a text"]
    assert bot.results[0].text == "short"


async def test_a_failed_child_is_a_failed_call(serve):
    bot = await serve(SCOUT)
    bot.model.queue(INVOKE, Fail(500), "It did not work")
    assert await bot.say("go") == ["It did not work"]
    assert bot.results[0].is_error


async def test_children_share_the_budget_and_the_person_is_told_once(serve):
    bot = await serve("limits: {model_requests: 5}\nagents: {scout: {instructions: Scout.}}")
    bot.model.script = lambda seen: Call(
        "system__invoke_agent",
        agent_id="desk" if seen.instructions.startswith("Scout") else "scout",
        prompt="You",
    )
    (told,) = await bot.say("go")
    assert "budget of model requests" in told
    assert len(bot.model.requests) == 5


async def test_a_chat_goes_on_while_a_child_works_and_the_result_arrives_late(serve):
    bot = await serve(SCOUT)
    release = asyncio.Event()

    async def script(seen):
        if seen.instructions.startswith("You are the scout"):
            await release.wait()
            return "found it"
        return INVOKE if len(seen.history) == 1 else "noted"

    bot.model.script = script
    await bot.send("go")
    await bot.requests(2)
    await bot.send("meanwhile", by=MEMBER)
    await until(bot.texts)
    assert bot.results[0].text.startswith("Still waiting")

    release.set()
    await bot.settle()
    assert bot.texts() == ["noted", "noted"]
    late = bot.model.requests[-1].prompt
    assert late.startswith("[Result, for Mia (mem:mia), of the earlier call system__invoke_agent")
    assert late.endswith("found it")


@pytest.mark.parametrize("how", ["button", "reply", "command"])
async def test_a_childs_question_appears_in_the_chat_and_parks_it_across_a_restart(serve, how):
    bot = await serve(SCOUT)
    bot.model.queue(INVOKE, ASK, "prod it is", "Deployed")
    (question,) = await bot.say("go", room="hall")
    assert question.startswith("**scout** asks: Which one?")
    await bot.restart()

    command = f"/answer {await question_id(bot)} prod"
    assert await bot.say(command, room="hall", by=OTHER) == ["That question is for someone else."]
    if how == "button":
        await bot.press("prod", room="hall")
    elif how == "reply":
        await bot.say("prod", room="hall", reply_to=bot.sent[0].key)
    else:
        await bot.say(command, room="hall")
    assert [seen.results[0].text for seen in bot.model.requests[2:]] == ["prod", "prod it is"]
    assert bot.texts()[-1] == "Deployed"


@pytest.mark.parametrize("command", ["/stop", "/new"])
async def test_stop_and_new_cancel_waits_and_children(serve, command):
    bot = await serve(SCOUT)
    bot.model.queue(INVOKE, ASK)
    await bot.say("go")
    await bot.say(command)
    assert await bot.press("prod") == ["That question is no longer open."]
    assert (await bot.read(lambda tx: tx.conversations.first(kind="child"))).status == "cancelled"
    assert (await bot.say("hello"))[0].endswith("hello")


async def test_stop_cancels_a_running_child(serve):
    bot = await serve(SCOUT)
    bot.model.queue(INVOKE, Hang())
    await bot.send("go")
    await bot.requests(2)
    assert await bot.say("/stop") == ["Stopped."]
    await bot.restart()
    await bot.settle()
    assert len(bot.model.requests) == 2


async def session_now(bot, session):
    await bot.settle()
    return await bot.read(lambda tx: tx.conversations.get(session.id))


async def test_sleep_parks_a_session_through_a_restart_and_holds_no_task(serve):
    bot = await serve(SCOUT)
    await bot.settle()
    bot.model.queue(Call("workspace_ext__sleep", seconds=86_400), done("rested"))
    session = await bot.yard.start_session("scout", "Rest for a day")
    await bot.settle()
    assert "workspace_ext__sleep" in bot.model.requests[0].tools
    await until(
        lambda: (
            not any("_take_turn" in repr(task) or "Lanes._run" in repr(task) for task in asyncio.all_tasks())
        )
    )

    await bot.restart(down_for=86_399)
    await bot.advance(0)
    assert (await session_now(bot, session)).status == "open"
    await bot.advance(1)
    ended = await session_now(bot, session)
    assert (ended.status, ended.result, bot.results[0].text) == ("done", "rested", "Slept for 1d.")


async def test_in_a_session_a_question_parks_until_a_permitted_person_answers(serve):
    bot = await serve(SCOUT)
    bot.model.queue(ASK, "thanks")
    session = await bot.yard.start_session("scout", "Deploy")
    await bot.settle()
    (item,) = await bot.read(pending.awaiting)
    assert (item.kind, item.about, item.principal) == ("question", "Which one?", OPERATOR.principal)
    assert await bot.say(f"/answer {item.id} prod") == ["That question is for someone else."]
    await bot.say(f"/answer {item.id} staging", by=OWNER)
    assert bot.results[0].text == "staging\n(Answered by mem:olga.)"
    assert (await session_now(bot, session)).result == "thanks"


async def test_in_a_session_a_question_times_out(serve):
    bot = await serve(SCOUT)
    bot.model.queue(Call("system__ask_user", prompt="There?", timeout_s=60), "giving up")
    await bot.yard.start_session("scout", "Ask")
    await bot.settle()
    await bot.advance(60)
    assert (bot.results[0].text, bot.results[0].is_error) == ("Nobody answered in 1m.", True)


async def test_a_child_whose_agent_was_removed_fails_its_parents_call(serve):
    bot = await serve(SCOUT)
    bot.model.queue(INVOKE, ASK)
    await bot.say("go")
    bot.configure("")
    await bot.press("prod")
    assert bot.results[0].text == "The agent scout no longer exists."
