"""Letting a person's further messages into the turn that is working for them."""

from itertools import takewhile

from botyard.common.words import Origin
from botyard.runtime.step import Step
from botyard.store.records import Input


def next_to_join(step: Step) -> Input | None:
    bot, turn = step.setup.bots[step.conversation.bot], step.input
    if bot.while_busy == "queue" or step.conversation.kind != "chat" or turn.origin is Origin.SCHEDULE:
        return None
    queued = step.tx.inputs.find(conversation_id=step.conversation.id, state="queued", origin=Origin.PERSON)
    # What follows a command such as /new is meant for after it.
    messages = takewhile(lambda each: each.command is None, queued)
    return next((each for each in messages if each.actor.principal == turn.actor.principal), None)


def join(step: Step, queued: Input) -> bool:
    """Make this turn answer for an input, unless that has been withdrawn meanwhile."""
    if step.tx.inputs.get(queued.id).state != "queued":
        return False
    step.tx.inputs.update(queued, state="done", joined=step.input.budget_id)
    step.tx.emit("input.joined", step.conversation, input=queued.id, turn=step.input.id)
    return True
