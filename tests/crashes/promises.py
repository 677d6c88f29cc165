"""What must hold whenever the world is quiet. Each check is given the world and the yard's tables."""

import re
from collections import Counter, defaultdict

from botyard.common.words import Origin
from botyard.models.messages import Reply
from botyard.runtime.parts import REPEAT_MARK
from botyard.runtime.step import OUTCOME_UNKNOWN, SKIPPED
from crashes import errands
from crashes.errands import root_of, tags_in
from harness import OWNER, STRANGER

PROMISES = []
LIVE = ("queued", "active")


def promise(check):
    PROMISES.append(check)
    return check


async def check(world):
    tables = await world.tables()
    for each in PROMISES:
        each(world, tables)
    world.model.requests.clear()


def shown(world, room=None):
    """The texts that people see, where a marked repeat counts only if the original never came."""
    firsts = {}
    for post in world.sent:
        if room in (None, post.place.room):
            firsts.setdefault(post.key, post.text.removeprefix(REPEAT_MARK))
    return list(firsts.values())


def _repeated(things):
    return [thing for thing, times in Counter(things).items() if times > 1]


def _text_of(seen):
    return "\n".join(
        " ".join([each.text, *(call.arguments for call in each.calls)])
        if isinstance(each, Reply)
        else each.text
        for each in seen.history
    )


@promise
def a_strict_model_accepts_every_history(world, tables):
    assert world.model.violations == []


@promise
def only_bound_tools_are_offered_or_run_and_no_workspace_is_on_a_chat(world, tables):
    offered = {name for seen in world.model.requests for name in seen.tools}
    assert not [name for name in offered if name.startswith(("vault", "workspace_ext"))]
    assert "peek" not in {effect.tool for effect in world.effects}
    assert "sleep" not in {wait.kind for wait in tables.waits}


@promise
def whatever_follows_from_a_message_acts_as_its_author(world, tables):
    for effect in world.effects:
        assert effect.principal == f"mem:{world.messages[root_of(effect.tag)].by}"
    actors = {(each.budget_id, each.actor.principal) for each in [*tables.inputs, *tables.waits]}
    assert _repeated(budget for budget, _ in actors) == []


@promise
def a_stranger_reaches_no_model_and_a_guest_changes_nothing(world, tables):
    assert f"mem:{STRANGER}" not in {effect.principal for effect in world.effects}
    assert f"mem:{STRANGER}" not in {each.actor.principal for each in tables.waits if each.kind == "approval"}
    if not world.guests:
        assert not [seen for seen in world.model.requests if f"mem:{STRANGER}" in _text_of(seen)]


@promise
def each_admitted_message_is_taken_in_once(world, tables):
    admitted = [each.text for each in world.messages.values() if world.guests or each.by != STRANGER]
    heard = [each.text for each in tables.inputs if each.origin is Origin.PERSON]
    assert [text for text in heard if text.startswith("do ")] == admitted


@promise
def a_conversation_runs_one_turn_at_a_time_and_a_chat_answers_in_order(world, tables):
    assert _repeated(each.conversation_id for each in tables.inputs if each.state == "active") == []
    answered = defaultdict(list)
    for text in shown(world):
        if reply := re.fullmatch(r"re (m(\d+))(x*)", text):
            message = world.messages[reply[1]]
            if set(message.text.split()[2:][: len(reply[3])]) <= {"handoff"}:
                answered[message.room].append(int(reply[2]))
    assert all(numbers == sorted(numbers) for numbers in answered.values()), answered


@promise
def no_message_goes_unanswered(world, tables):
    live = {each.budget_id for each in tables.inputs if each.state in LIVE}
    live |= {wait.budget_id for wait in tables.waits if wait.state == "open"}
    # What the runtime says on the way, such as that it has asked for approval, is no answer.
    last_words = ("re ", "noted ", "Sure of ", "The model could not", "This request has used up")
    answered = {post.budget_id for post in tables.posts if post.text.startswith(last_words)}
    for each in tables.inputs:
        assert each.state not in ("set_aside", "paused"), each
        if each.origin is Origin.PERSON and each.text.startswith("do "):
            message = world.messages[each.text.split()[1]]
            assert each.budget_id in live | answered or message.interrupted, message


@promise
def every_post_arrives_in_order_and_any_repeat_is_marked(world, tables):
    assert _repeated(post.key for post in world.sent if not post.text.startswith(REPEAT_MARK)) == []
    assert _repeated(text for text in shown(world) if text.startswith(("re ", "Sure of ", "Sched"))) == []
    numbers = {f"{post.key}-1": post.id for post in tables.posts}
    assert {post.key for post in world.sent} == numbers.keys()
    for room in {post.place.room for post in world.sent}:
        arrivals = [numbers[post.key] for post in world.sent if post.place.room == room]
        assert arrivals == sorted(arrivals)


@promise
def no_side_effect_is_repeated_and_the_model_is_told_the_truth(world, tables):
    assert _repeated(effect.tag for effect in world.effects) == []
    assert _repeated(each.text for each in tables.inputs if each.text.startswith("do ")) == []
    happened = {effect.tag for effect in world.effects}
    admitted = set()
    for call in tables.calls:
        if call.result.startswith("did "):
            assert call.result.removeprefix("did ") in happened
        if call.result.startswith("did ") or call.result == OUTCOME_UNKNOWN or call.state == "running":
            admitted.update(tags_in(call.arguments))
    assert happened <= admitted


@promise
def every_call_has_one_result_or_is_sure_to_get_it(world, tables):
    awaited = {wait.call_id for wait in tables.waits if wait.state == "open"}
    awaited |= {each.call_id for each in tables.inputs if each.state in LIVE}
    working = {each.conversation_id for each in tables.inputs if each.state == "active"}
    for call in tables.calls:
        if call.state == "done" or call.id in world.results_so_far:
            assert call.result == world.results_so_far.setdefault(call.id, call.result) != ""
        elif call.state == "waiting":
            assert call.id in awaited, call
        else:
            assert call.conversation_id in working, call
    results = [each.wait_id for each in tables.inputs if each.origin is Origin.RESULT]
    assert _repeated(results) == []
    assert {wait.id for wait in tables.waits if wait.state == "ended" and wait.call_id} <= set(results)


@promise
def nobody_waits_for_a_child_or_a_run_that_has_nothing_left_to_do(world, tables):
    occupied = {each.conversation_id for each in tables.inputs if each.state in LIVE}
    occupied |= {call.conversation_id for call in tables.calls if call.state == "waiting"}
    served = {each.serving for each in tables.conversations if each.id in occupied}
    served |= {each.wait_id for each in tables.inputs if each.state in LIVE}
    for wait in tables.waits:
        assert wait.state != "open" or wait.kind != "child" or wait.id in served, wait
    for firing in tables.firings:
        assert firing.outcome != "running" or firing.conversation_id in occupied, firing


@promise
def calls_after_a_question_an_approval_request_or_a_handoff_are_skipped(world, tables):
    asked = {wait.call_id for wait in tables.waits}
    first_calls = {call.entry_id: call for call in reversed(tables.calls)}
    for call in tables.calls:
        if call.name == "orders__place" and tags_in(call.arguments)[0].endswith("z"):
            first = first_calls[call.entry_id]
            if first.id in asked or (first.name != "orders__refund" and first.result and not first.is_error):
                assert call.result == SKIPPED


@promise
def after_a_handoff_the_new_agent_takes_the_turn(world, tables):
    handoffs = {each.id: each for each in tables.inputs if each.origin is Origin.HANDOFF}
    for entry in tables.entries:
        if entry.input_id in handoffs:
            assert entry.agent != handoffs[entry.input_id].source


@promise
def what_follows_from_one_message_keeps_to_one_budget(world, tables):
    budgets = {each.id: each.budget_id for each in tables.inputs}
    replies = Counter(budgets[each.input_id] for each in tables.entries if each.message["kind"] == "reply")
    assert max(replies.values(), default=0) <= errands.MODEL_REQUESTS
    for name, most in (
        ("system__switch_to_agent", errands.HANDOFFS),
        ("bot__message_bot", errands.BOT_MESSAGES),
    ):
        made = [call for call in tables.calls if call.name == name and call.entry_id and not call.is_error]
        assert max(Counter(budgets[call.input_id] for call in made).values(), default=0) <= most


@promise
def what_is_said_in_one_chat_reaches_no_other(world, tables):
    def rooms_of(text):
        return {world.messages[root_of(tag)].room for tag in tags_in(text)}

    for seen in world.model.requests:
        assert len(rooms_of(_text_of(seen))) <= 1
    for post in world.sent:
        if not (post.place.room == OWNER and "Approval needed" in post.text):
            assert rooms_of(post.text) <= {post.place.room}


@promise
def only_an_owners_press_approves(world, tables):
    yeses = [press for press in world.presses if press.by == OWNER and press.label in ("Approve", "Always")]
    approved = {tag for press in yeses for tag in tags_in(press.post.text)}
    trusted = "".join(press.post.text for press in yeses if press.label == "Always")
    for effect in world.effects:
        assert effect.tool != "refund" or effect.tag in approved or f"({effect.principal})" in trusted


@promise
def an_approved_call_runs(world, tables):
    calls = {call.id: call for call in tables.calls}
    reached = {effect.tag for effect in world.effects}
    reached.update(
        tag for call in tables.calls if call.result == OUTCOME_UNKNOWN for tag in tags_in(call.arguments)
    )
    for each in tables.inputs:
        if each.text == "Approved." and each.state not in (*LIVE, "cancelled"):
            assert reached.issuperset(tags_in(calls[each.call_id].arguments))


@promise
def the_secret_is_nowhere(world, tables):
    assert errands.SECRET not in str([[call.result for call in tables.calls], shown(world)])
    assert not [seen for seen in world.model.requests if errands.SECRET in _text_of(seen)]


@promise
def a_schedule_fires_once_when_it_is_due(world, tables):
    assert _repeated((each.trigger_id, each.due_at) for each in tables.firings) == []
    fired = {each.trigger_id for each in tables.firings}
    for trigger in tables.triggers:
        assert trigger.next_at > tables.now if trigger.state == "active" else trigger.id in fired
    assert all(each.due_at <= each.created_at for each in tables.firings)
