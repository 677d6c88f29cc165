"""The limits on what one sender or chat may pile up."""

from datetime import datetime, timedelta

from botyard.channel import Incoming
from botyard.common.errors import BotyardError
from botyard.common.words import A2A, API, CONSOLE, LOCAL, Role
from botyard.runtime.commands import COMMANDS, Speaker, Typed
from botyard.runtime.outbox import post_once

MINUTE = timedelta(minutes=1)


class OverLimit(BotyardError):
    """For a sender whose protocol has errors, or whose form then keeps the text."""


def refused(speaker: Speaker, event: Incoming, command: Typed | None, sent_at: datetime) -> bool:
    """Whether a message is past a limit. If so, the sender has been told, now or earlier in this burst."""
    tx, limits, principal = speaker.tx, speaker.bot.limits, speaker.actor.principal
    live = tx.inputs.count(conversation_id=speaker.chat.id, state=("active", "queued"))
    acts_at_once = command is not None and not (command.name in COMMANDS and COMMANDS[command.name].in_turn)
    # In a flood, /stop and an owner's /block are the way out.
    if command and acts_at_once and (speaker.role is Role.OWNER or (command.name == "stop" and live)):
        return False

    # By when they were sent, so that a backlog after downtime is no flood.
    recent = tx.receipts.count_between(sent_at - MINUTE, sent_at, bot=speaker.bot.id, principal=principal)
    if principal != LOCAL and recent > limits.messages_per_minute:
        about = f"{principal} rate"
        why = f"that is over {limits.messages_per_minute} messages in a minute. I skip yours until you pause."
    elif len(event.text) > limits.message_chars:
        about = f"{principal} size"
        why = (
            f"that message is over {limits.message_chars:,} characters, so I skipped it. Send a shorter one."
        )
    elif not acts_at_once and live > limits.queue_depth:
        about = "queue"
        why = f"{limits.queue_depth} messages are waiting here. I skip new ones until I catch up."
    else:
        return False
    if speaker.chat.channel in (A2A, API, CONSOLE):
        raise OverLimit(f"Sorry, {why}")
    post_once(tx, speaker.chat, about, f"Sorry, {why}", speaker.budget_id)
    return True
