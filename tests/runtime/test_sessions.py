"""Sessions that a chat begins: their way back, their limits, and who controls them."""

import re

import pytest

from botyard.common.errors import BotyardError
from botyard.common.words import Actor, Address, Origin
from botyard.runtime import pending
from botyard.runtime.inbox import open_chat
from botyard.runtime.sessions import start_session
from botyard.testing.script import Call, Fail
from harness import MEMBER, OTHER, OWNER, STRANGER

DESK = """
toolsets: [system, misc, workspaces]
agents:
  worker:
    instructions: Work.
    toolsets: [system, misc, work, bot, workspace_ext, workspaces]
    permissions: {platform_action: allow}
"""
START = Call("workspaces__start_session", prompt="Count the stock", agent_id="worker")
SLEEP = Call("workspace_ext__sleep", seconds=3600)
ASK = Call("system__ask_user", prompt="Which shelf?", choices=["top", "bottom"])
ACT = Call("work__platform_action", action="scan", arguments={"shelf": 3})


def done(result):
    return Call("work__task_complete", result=result)


def script(bot, *steps, report=None):
    """The chat makes the call that it is told by name, and repeats what comes back. Sessions take `steps`."""
    steps = list(steps)
    bot.calls = {"go": START}

    def answer(seen):
        if seen.instructions.startswith("Work."):
            return steps.pop(0)
        if seen.results:
            return "On it." if seen.results[0].text.startswith("Started") else seen.results[0].text
        said = seen.prompt.split("]", 1)[1].strip()
        if said.startswith("Session"):
            return report or f"Report: {said}"
        return bot.calls.get(said, "Hello.")

    bot.model.script = answer


async def sessions(bot):
    return await bot.read(lambda tx: tx.conversations.find(kind="session"))


async def begun(serve, *steps, yaml="", report=None, **where):
    bot = await serve(DESK + yaml)
    script(bot, *steps, report=report)
    await bot.say("go", **where)
    return bot, (await sessions(bot))[0]


def reports(bot):
    return [text for text in bot.texts() if "Session `" in text]


def last_result(bot):
    return next(
        seen for seen in reversed(bot.model.requests) if seen.instructions.startswith("Work.")
    ).results[0]


async def test_the_chat_carries_on_and_gets_the_result_once_after_a_restart(serve):
    bot, session = await begun(serve, ["Let me rest.", SLEEP], done("41 crates"))
    assert await bot.say("hi") == ["Hello."]
    await bot.restart(down_for=3600)
    await bot.advance(0)
    await bot.restart()
    await bot.settle()
    report = f"Report: Session `{session.id}` (`Count the stock`) has finished.\n\n41 crates"
    assert bot.texts() == ["On it.", "Hello.", report]
    assert (session.audience, session.started_by) == ("person:mem:mia", "mem:mia")


@pytest.mark.parametrize(
    ("steps", "ending"),
    [
        (["41 crates"], "has finished.\n\n41 crates"),
        ([Fail(500)], "has failed.\n\nThe model could not answer."),
        (
            [Call("misc__uuid_v4")] * 3,
            "has failed.\n\nThis request has used up its budget of model requests.",
        ),
    ],
)
async def test_each_ending_comes_back_as_one_report(serve, steps, ending):
    bot, _ = await begun(serve, *steps, yaml="limits: {session_model_requests: 3, model_requests: 2}")
    (report,) = [text for text in bot.texts() if text != "On it."]
    assert report.startswith("Report:")
    assert report.endswith(ending)


@pytest.mark.parametrize("report", [Fail(500), "NO_REPLY"])
async def test_a_result_that_the_agent_does_not_report_is_posted_as_it_is(serve, report):
    bot, _ = await begun(serve, done("41 crates"), report=report)
    (posted,) = reports(bot)
    assert posted.endswith("41 crates")


async def test_a_spending_cap_stops_a_session_and_the_chat_is_told(serve):
    bot, _ = await begun(serve, SLEEP, yaml="limits: {tokens_per_person: 300}")
    await bot.advance(3600)
    (posted,) = reports(bot)
    assert "has failed.\n\nYou have reached your spending limit" in posted


async def test_a_chat_that_answers_each_result_with_a_session_is_stopped(serve):
    bot, _ = await begun(serve, *[done("more")] * 4, report=START)
    assert len(await sessions(bot)) == 4
    assert "No more than 4 sessions may follow from one request" in bot.texts()[-1]


async def test_sessions_that_start_sessions_share_that_limit_and_report_upwards(serve):
    bot = await serve(DESK + "limits: {sessions: 2}")

    def work(seen):
        if "has finished" in seen.prompt:
            return f"passing on {seen.prompt.splitlines()[-1]}"
        if not seen.results:
            return START
        return done("the innermost") if seen.results[0].is_error else "Waiting."

    bot.model.script = work
    assert (await bot.say("go"))[-1] == "passing on passing on the innermost"
    assert [each.status for each in await sessions(bot)] == ["done", "done"]


async def test_a_session_that_outlives_the_one_that_began_it_reports_to_the_chat(serve):
    bot = await serve(DESK)
    script(bot)
    chat = bot.model.script

    def work(seen):
        if not seen.instructions.startswith("Work."):
            return chat(seen)
        if "inner" in seen.prompt:
            return done("late") if seen.results else SLEEP
        return done("early") if seen.results else Call("workspaces__start_session", prompt="inner")

    bot.model.script = work
    await bot.say("go")
    await bot.advance(3600)
    assert [text.splitlines()[-1] for text in reports(bot)] == ["early", "late"]


async def test_open_sessions_are_limited_for_each_person(serve):
    bot, _ = await begun(serve, SLEEP, SLEEP, yaml="limits: {open_sessions: 1}")
    assert "the limit of 1 open sessions" in (await bot.say("go"))[0]
    assert await bot.say("go", by=OTHER) == ["On it."]


async def test_a_guest_starts_one_only_if_that_is_granted(serve):
    public = DESK + 'channels: {mem: {allow: ["*"]}}\n'
    bot = await serve(public)
    script(bot, SLEEP)
    await bot.say("go", by=STRANGER)
    assert await sessions(bot) == []
    bot.configure(public + "guests: {permissions: {start_session: allow}}")
    assert await bot.say("go", by=STRANGER) == ["On it."]


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        ({"agent_id": "wroker"}, "worker"),
        ({"template": "nope"}, "nope"),
        ({"workspace": "nope"}, "There is no workspace 'nope'"),
        ({"workspace": "a", "template": "default"}, "not both"),
    ],
)
async def test_a_start_with_bad_arguments_says_why(serve, arguments, refusal):
    bot = await serve(DESK)
    bot.model.queue(Call("workspaces__start_session", prompt="Count", **arguments), "Sorry.")
    await bot.say("go")
    assert bot.results[0].is_error
    assert refusal in bot.results[0].text
    assert await sessions(bot) == []


async def test_a_workspace_is_reused_by_its_maker_and_nobody_elsewhere(serve):
    bot, first = await begun(serve, done("one"), done("two"))
    bot.calls["go"] = Call(
        "workspaces__start_session", prompt="On", agent_id="worker", workspace=first.workspace_id
    )
    await bot.say("go")
    assert "There is no workspace" in (await bot.say("go", by=OTHER))[0]
    assert [each.workspace_id for each in await sessions(bot)] == [first.workspace_id] * 2


async def test_a_session_waits_while_its_person_has_no_access(serve):
    bot, _ = await begun(serve, SLEEP, done("41 crates"))
    await bot.say(f"/block {MEMBER}", by=OWNER)
    assert await bot.advance(3600) == []
    await bot.say(f"/unblock {MEMBER}", by=OWNER)
    assert len(reports(bot)) == 1


async def test_the_fence_and_the_outside_mark_go_in_with_it(serve):
    bot = await serve(DESK)
    script(bot, SLEEP)
    await bot.say("hi")
    fence = ("workspaces__start_session", "workspace_ext__sleep")
    answer = bot.model.script

    def taint(tx):
        tx.budgets.update_all({"id": tx.inputs.last().budget_id}, outside_content=True)

    async def after_reading_a_page(seen):
        if seen.prompt.endswith("go") and not seen.results:
            await bot.yard.store.write(taint)
        return answer(seen)

    await bot.yard.store.write(lambda tx: tx.conversations.update_all({"kind": "chat"}, fence=fence))
    bot.model.script = after_reading_a_page
    await bot.say("go")
    working = next(seen for seen in bot.model.requests if seen.instructions.startswith("Work."))
    assert "workspace__write" in working.tools
    others = {name for name in working.tools if not name.startswith("workspace__")}
    assert others == {*fence, "work__task_complete"}
    (wait,) = await bot.read(lambda tx: tx.waits.find(state="open"))
    assert await bot.read(lambda tx: tx.budgets.get(wait.budget_id).outside_content)


async def test_new_and_stop_leave_a_session_at_work_and_say_how_to_end_it(serve):
    bot, session = await begun(serve, SLEEP, done("41 crates"))
    for command in ("/stop", "/new"):
        assert f"/sessions cancel {session.id}" in (await bot.say(command))[0]
    await bot.advance(3600)
    assert len(reports(bot)) == 1


async def test_people_see_and_cancel_their_own_sessions(serve):
    bot, session = await begun(serve, SLEEP, room="shop")
    (listed,) = await bot.say("/sessions", room="shop")
    assert re.fullmatch(
        rf"- `{session.id}` worker, parked, waiting for sleep until .*Count the stock", listed
    )
    assert await bot.say("/sessions", room="shop", by=OWNER) == [listed]
    assert await bot.say("/sessions", room="shop", by=OTHER) == ["You have no sessions here."]
    assert (
        "You have no session" in (await bot.say(f"/sessions cancel {session.id}", room="shop", by=OTHER))[0]
    )
    assert "another chat" in (await bot.say(f"/sessions {session.id}", by=OWNER))[0]

    await bot.say(f"/sessions cancel {session.id}", by=OWNER)
    assert "it is cancelled" in (await bot.say(f"/sessions cancel {session.id}", room="shop"))[0]
    assert await bot.advance(3600) == []
    assert reports(bot) == [f"Report: Session `{session.id}` (`Count the stock`) was cancelled."]


async def test_cancelling_reaches_its_wakes_and_the_sessions_that_it_began(serve):
    bot = await serve(DESK)
    script(bot)
    chat = bot.model.script
    outer = [
        Call("bot__schedule", action="wake", prompt="Again", after="10m"),
        Call("workspaces__start_session", prompt="inner"),
        "Waiting.",
    ]
    bot.model.script = lambda seen: (
        chat(seen)
        if seen.instructions.startswith("Help.")
        else SLEEP
        if "inner" in seen.prompt
        else outer.pop(0)
    )
    await bot.say("go")
    found = await sessions(bot)
    first = next(each for each in found if any(other.reports_to == each.id for other in found))
    assert "waiting for session" in (await bot.say(f"/sessions {first.id}"))[0]
    await bot.say(f"/sessions cancel {first.id}")
    assert await bot.advance(3600) == []
    assert [each.status for each in await sessions(bot)] == ["cancelled"] * 2
    assert len(reports(bot)) == 1


async def test_the_tools_list_read_and_cancel_within_what_the_person_may_see(serve):
    bot, session = await begun(serve, ["Resting.", SLEEP])
    bot.calls |= {
        "list": Call("workspaces__list_sessions"),
        "logs": Call("workspaces__logs", session_id=session.id),
        "cancel": Call("workspaces__cancel_session", session_id=session.id),
    }
    assert session.workspace_id in (await bot.say("list"))[0]
    kinds = re.findall(r"^[\d: -]{14}  (\w+)", (await bot.say("logs"))[0], re.MULTILINE)
    assert kinds == ["input", "reply", "call", "wait"]
    assert await bot.say("list", by=OTHER) == ["There are no sessions here."]
    assert "can be read only there" in (await bot.say("logs", room="shop"))[0]
    assert "You have no session" in (await bot.say("cancel", by=OTHER))[0]
    assert (await bot.say("cancel"))[0] == f"Cancelled {session.id}."


@pytest.mark.parametrize("way", ["button", "reply", "command"])
async def test_a_question_is_answered_in_the_chat_by_whoever_began_it(serve, way):
    bot, session = await begun(serve, ASK, done("counted"), room="shop")
    (item,) = await bot.read(pending.awaiting)
    asking = next(message for message in bot.sent if message.buttons)
    assert f"(session `{session.id}`) asks: Which shelf?" in asking.text
    assert await bot.say("hi", room="shop") == ["Hello."]
    posted = await bot.read(lambda tx: tx.posts.first(wait_id=item.id))
    message = {
        "button": {"button": asking.buttons[0].value},
        "reply": {"text": "top", "reply_to": posted.sent_ids[0]},
        "command": {"text": f"/answer {item.id} top"},
    }[way]
    assert await bot.say(**message, room="shop", by=OTHER) == ["That question is for someone else."]
    await bot.say(**message, room="shop")
    assert (last_result(bot).text, len(reports(bot))) == ("top", 1)


async def test_an_approval_and_progress_appear_in_the_chat(serve):
    bot = await serve(DESK.replace("platform_action: allow", "uuid_v4: ask"))
    script(bot, Call("misc__inform_user", message="Halfway."), Call("misc__uuid_v4"), done("counted"))
    assert "Halfway." in await bot.say("go", by=OWNER)
    await bot.press("Approve", by=OWNER)
    assert (last_result(bot).is_error, len(reports(bot))) == (False, 1)


async def test_an_unattended_runs_session_posts_its_result_without_a_turn_in_the_chat(serve):
    bot = await serve(DESK)
    script(bot, done("The disk is full."))

    def fire(tx):
        chat = open_chat(tx, Address("desk", "mem", "ops"))
        options = {"reports_to": chat, "origin": Origin.TRIGGER, "source": "alerts"}
        start_session(tx, bot.yard.setup(), "desk", "worker", "Look", Actor.of_bot("desk"), **options)

    await bot.yard.store.write(fire)
    await bot.settle()
    assert (bot.texts("ops"), len(bot.model.requests)) == (["The disk is full."], 1)
    await bot.say("hi", room="ops")
    assert "The disk is full." in bot.model.requests[-1].history[0].text


async def test_an_action_is_resumed_once_by_its_person(serve):
    bot, session = await begun(serve, ACT, done("scanned"))
    (item,) = await bot.read(pending.awaiting)
    assert (item.kind, item.about, bot.texts()) == ("action", 'scan {"shelf": 3}', ["On it."])

    async def finish(who):
        actor, setup = Actor(f"mem:{who}", who), bot.yard.setup()
        await bot.yard.store.write(
            lambda tx: pending.finish_action(tx, setup, actor, item.id, "jam", is_error=True)
        )

    with pytest.raises(BotyardError, match="for someone else"):
        await finish(OTHER)
    await finish(MEMBER)
    with pytest.raises(BotyardError, match="no longer open"):
        await finish(MEMBER)
    await bot.settle()
    assert (last_result(bot).text, last_result(bot).is_error) == ("jam", True)
    # What the client returned is outside content, for the chat that hears of it too.
    assert await bot.read(lambda tx: tx.budgets.get(session.cause).outside_content)


async def test_an_action_on_a_chat_is_announced_and_times_out(serve):
    bot = await serve("toolsets: [work]\nposture: trusted")
    bot.model.queue(ACT, "No luck.")
    assert "Waiting for your client to do `scan`" in (await bot.say("scan"))[0]
    assert await bot.advance(3600) == ["No luck."]
    assert bot.results[0].text.startswith("The client did not answer in 1h.")


async def test_the_terminal_prints_a_sessions_question_and_report(serve):
    bot = await serve(DESK)
    script(bot, ASK, done("41 crates"))
    assert "Which shelf?" in await bot.yard.ask("go")
    assert "41 crates" in await bot.yard.ask("1")


async def test_a_result_is_not_posted_again_after_the_agent_has_told_it(serve):
    bot, _ = await begun(serve, SLEEP)
    bot.model.queue(done("41 crates"), ["There are 41.", Call("misc__uuid_v4")], "NO_REPLY")
    assert await bot.advance(3600) == ["There are 41."]


async def test_what_was_forgotten_is_left_out_of_the_logs(serve):
    bot = await serve(DESK.replace("[system, misc, workspaces]", "[memory, workspaces]"))
    script(bot, ["The code is 4711.", SLEEP])
    await bot.say("go")
    (session,) = await sessions(bot)
    bot.calls["logs"] = Call("workspaces__logs", session_id=session.id)
    bot.calls["forget"] = Call("memory__memory", action="forget", query="code is 4711")
    assert "4711" in (await bot.say("logs"))[0]
    await bot.say("forget")
    (log,) = await bot.say("logs")
    assert ("4711" in log, "Count the stock" in log) == (False, True)


@pytest.mark.parametrize(("then", "posted"), [("41 crates", []), ("42 after all", ["42 after all"])])
async def test_a_late_reply_brings_news_to_the_chat_but_not_the_result_again(serve, then, posted):
    scout = {"bots/scout.yaml": "instructions: Scout.\ntoolsets: [workspace_ext]"}
    bot = await serve(DESK + "contacts: [scout]", scout)
    script(
        bot, Call("bot__message_bot", to="scout", text="Any more?", wait=False), done("41 crates"), done(then)
    )
    others = bot.model.script
    bot.model.script = lambda seen: (
        ("One." if seen.results else SLEEP) if seen.instructions.startswith("Scout.") else others(seen)
    )
    await bot.say("go")
    assert len(reports(bot)) == 1
    assert await bot.advance(3600) == posted
    assert "One." in bot.model.requests[-1].prompt


async def test_a_wake_reopens_a_finished_session_which_can_park_again_and_posts_once(serve):
    wake = Call("bot__schedule", action="wake", prompt="Count again", after="10m")
    bot, session = await begun(serve, wake, done("41 crates"), SLEEP, done("42 crates"))
    assert len(reports(bot)) == 1
    await bot.restart()
    assert await bot.advance(600) == []
    assert "parked" in (await bot.say(f"/sessions {session.id}"))[0]
    await bot.restart()
    assert await bot.advance(3600) == ["42 crates"]
    assert ([each.status for each in await sessions(bot)], len(reports(bot))) == (["done"], 1)


async def test_an_ended_session_is_deleted_with_its_sub_agent_and_its_schedule_stays(serve):
    daily = Call("bot__schedule", action="create", text="Count again", every="1d")
    invoke = Call("system__invoke_agent", agent_id="desk", prompt="Help me")
    bot, session = await begun(serve, daily, invoke, SLEEP, done("41 crates"))
    bot.calls["delete"] = Call("workspaces__delete_session", session_id=session.id)
    assert "Cancel it first" in (await bot.say("delete"))[0]
    await bot.advance(3600)
    assert "You have no session" in (await bot.say("delete", by=OTHER))[0]
    assert await bot.say("delete") == [f"Deleted {session.id}."]

    def left(tx):
        chats = {each.id for each in tx.conversations.find(kind="chat")}
        rows = [*tx.entries.find(), *tx.calls.find(), *tx.inputs.find(), *tx.waits.find()]
        return tx.conversations.count(root_id=session.id), {each.conversation_id for each in rows} - chats

    assert await bot.read(left) == (0, set())
    assert "Count again" in (await bot.advance(24 * 3600))[0]


async def test_deleting_sessions_is_no_way_past_their_limit(serve):
    bot, session = await begun(serve, SLEEP)
    bot.model.queue(done("41 crates"), Call("workspaces__delete_session", session_id=session.id), "Oh.")
    await bot.advance(3600)
    assert "this very request" in bot.results[0].text


async def test_logs_name_a_sessions_sub_agents_and_read_them(serve):
    bot, session = await begun(serve, Call("system__invoke_agent", agent_id="desk", prompt="Help me"), SLEEP)
    bot.calls["logs"] = Call("workspaces__logs", session_id=session.id)
    (child,) = re.findall(r"Sub-agent `(\w+)` desk, done", (await bot.say("logs"))[0])
    bot.calls["logs"] = Call("workspaces__logs", session_id=child)
    assert "desk: Hello." in (await bot.say("logs"))[0]
    assert "You have no session" in (await bot.say("logs", by=OTHER))[0]
