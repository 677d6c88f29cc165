"""Taking up a conversation's next input, or the turn that a crash cut short."""

from dataclasses import replace

from botyard.agent.prompt import note
from botyard.common.words import Origin
from botyard.runtime import commands, fences, transcript
from botyard.runtime.endings import ACCESS_LOST, conclude, fail
from botyard.runtime.graphs import turns as graph_turns
from botyard.runtime.hearing import with_the_rooms_agent
from botyard.runtime.outbox import post, post_once
from botyard.runtime.schedules.firing import POST_AS_IS
from botyard.runtime.setup import Setup
from botyard.runtime.step import OUTCOME_UNKNOWN, Outcome, Step, brief, close_calls
from botyard.store import Transaction
from botyard.store.records import Conversation, Input
from botyard.tools import Scope

MOST_FAILURES = 3


def claim(tx: Transaction, setup: Setup, conversation_id: str) -> tuple[Conversation, Input, Scope] | None:
    while conversation := tx.conversations.first(id=conversation_id):  # It may have been forgotten.
        taken = _next_input(tx, conversation)
        if taken is None or conversation.home not in setup.bots:
            return None
        bot = setup.bots.get(conversation.bot)
        agent_is_gone = bot is None or conversation.agent not in bot.roster
        if agent_is_gone and conversation.kind == "session":
            return None  # Nobody is held up by it, so it can wait for the agent to come back.
        if agent_is_gone and conversation.kind == "chat":
            conversation, agent_is_gone = _return_to_top_agent(tx, conversation, taken), False
        if bot and conversation.kind == "chat" and taken.state == "queued":
            conversation = with_the_rooms_agent(tx, bot, conversation)
        scope = setup.scope(tx, taken, conversation)
        if scope is None and taken.state == "queued" and not agent_is_gone:
            tx.inputs.update(taken, state="paused")
            continue

        serving = taken.wait_id if taken.origin is Origin.BOT and taken.wait_id else conversation.serving
        conversation = tx.conversations.update(
            conversation, epoch=conversation.epoch + 1, status="open", serving=serving, active_at=tx.now
        )
        step = Step(tx, setup, conversation, tx.inputs.update(taken, state="active"))
        if agent_is_gone:
            _abandon(step, f"The agent {conversation.agent} no longer exists.")
        elif scope is None:
            _abandon(step, ACCESS_LOST)
        elif taken.state == "active":
            _recover(step)
        elif conversation.kind == "child" and taken.origin is Origin.BOT and taken.wait_id:
            _begin(fences.confined(step, taken.wait_id))
            conversation = tx.conversations.get(conversation_id)  # With its fence.
        else:
            _begin(step)
        if scope and tx.inputs.get(taken.id).state == "active":
            tx.emit("turn.started", conversation, input=taken.id)
            return conversation, step.input, scope
    return None


def announce_delay(tx: Transaction, conversation_id: str) -> bool:
    """Say whether there is anything to wait for a place for and, if a person is waiting, tell them."""
    if (conversation := tx.conversations.first(id=conversation_id)) is None:
        return False
    waiting = _next_input(tx, conversation)
    if waiting and waiting.origin is Origin.PERSON and conversation.kind == "chat":
        post_once(
            tx,
            conversation,
            "busy",
            "I am busy with many chats. Your message is saved, and I will get to it.",
        )
    return waiting is not None


def count_failure(tx: Transaction, setup: Setup, conversation_id: str) -> None:
    """Hold an unexpected exception against the input that was being worked on."""
    conversation = tx.conversations.first(id=conversation_id)
    if conversation and (failed := _next_input(tx, conversation)):
        _strike(Step(tx, setup, conversation, failed))


def _next_input(tx: Transaction, conversation: Conversation) -> Input | None:
    live = tx.inputs.find(state=("active", "queued"), conversation_id=conversation.id)
    if conversation.kind != "chat" and (
        parked := tx.calls.first(conversation_id=conversation.id, state="waiting")
    ):
        live = [each for each in live if each.call_id == parked.id]
    # A handoff is the rest of an earlier message, so it goes before those that came meanwhile.
    return min(
        live, key=lambda each: (each.state != "active", each.origin is not Origin.HANDOFF), default=None
    )


def _begin(step: Step) -> None:
    taken = step.input
    if taken.origin is Origin.RESULT and taken.wait_id:
        _resume_call(step, taken.wait_id)
        return
    step.close_open_calls()
    if taken.origin is Origin.SCHEDULE and taken.command == POST_AS_IS:
        conclude(step, taken.text)
        step.end_turn()
    elif taken.origin is Origin.SCHEDULE and step.conversation.silenced:
        fail(step, "A person has taken over this chat.")  # That still posts what it was about.
    elif taken.command in graph_turns.COMMANDS:
        graph_turns.begin(step)
    elif taken.command:
        commands.run_in_turn(step)
    elif not taken.enclosed:  # Or else the turn gathers what is enclosed first.
        step.add_prompt(f"Failed: {taken.text}" if taken.is_error else taken.text, taken.source)


def _resume_call(step: Step, wait_id: str) -> None:
    tx, wait = step.tx, step.tx.waits.get(wait_id)
    (call,) = tx.calls.find(id=step.input.call_id)
    if call.state != "waiting":
        # The call was closed as still waiting, so a copy outside any reply takes the result.
        step.close_open_calls()
        call = tx.calls.add(replace(call, id=0, entry_id=None, input_id=step.input.id, result=""))
        tx.rulings.update_all({"call_id": step.input.call_id}, call_id=call.id)
    if wait.kind == "approval" and not step.input.is_error:
        tx.calls.update(call, state="pending", cleared=(*call.cleared, wait.details["hurdle"]))
    else:
        step.settle(call, Outcome(step.input.text, step.input.is_error))


def _recover(step: Step) -> None:
    """Deal with the calls that were running when the turn was cut short."""
    reran = False
    for call in step.tx.calls.find(conversation_id=step.conversation.id, state="running"):
        if call.permission == "read":
            step.tx.calls.update(call, state="pending")
            reran = True
        else:
            step.settle(call, Outcome(OUTCOME_UNKNOWN, is_error=True))
    if reran:
        _strike(step)  # The call may be what killed the process.


def _strike(step: Step) -> None:
    tx = step.tx
    failed = tx.inputs.update(step.input, failures=step.input.failures + 1)
    if failed.failures < MOST_FAILURES:
        return
    # Left in the history, whatever broke this turn could break every later one.
    for each in (failed, *tx.inputs.find(conversation_id=failed.conversation_id, joined=failed.budget_id)):
        tx.entries.update_all({"conversation_id": failed.conversation_id, "input_id": each.id}, hidden=True)
    tx.inputs.update(failed, state="set_aside")
    tx.emit("input.set_aside", step.conversation, input=failed.id)
    why = f"I failed {MOST_FAILURES} times to handle a message from {failed.actor.name}, so I set it aside."
    calls = tx.calls.find(conversation_id=failed.conversation_id, input_id=failed.id)
    if effects := [call for call in calls if call.permission not in (None, "read")]:
        ran = "\n".join(f"{brief(call)}: {call.result[:200] or OUTCOME_UNKNOWN}" for call in effects)
        transcript.append(tx, step.conversation, note(f"A turn broke off after these calls had run:\n{ran}"))
        why += f" Before that I had run {', '.join(dict.fromkeys(f'`{call.name}`' for call in effects))}."
    _abandon(step, why)


def _abandon(step: Step, why: str) -> None:
    close_calls(step.tx, step.conversation, pending=why, waiting=why, running=OUTCOME_UNKNOWN)
    fail(step, why)


def _return_to_top_agent(tx: Transaction, chat: Conversation, taken: Input) -> Conversation:
    post(
        tx,
        chat.address,
        f"The agent {chat.agent} no longer exists, so {chat.bot} takes over.",
        taken.budget_id,
    )
    return tx.conversations.update(chat, agent=chat.bot)
