"""Inputs and deliveries that failed, and giving them another try."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from botyard.agent.prompt import note
from botyard.common.errors import BotyardError
from botyard.common.words import Origin
from botyard.runtime import transcript
from botyard.runtime.inbox import enqueue
from botyard.runtime.planning import Plan
from botyard.runtime.sessions import reporting
from botyard.runtime.setup import Setup
from botyard.runtime.spilling import CALL_TOOL
from botyard.runtime.step import Outcome, Step, brief
from botyard.store import Transaction, browsing
from botyard.store.records import Call, Conversation, Input, Post
from botyard.tools import AnyTool

_MEANT_TO_BE_REPEATED = ("workspace", "workspace_ext")
"""A session runs the same command again and again, and only in its own folder."""
_MOST_RECALLED = 20
_NOT_AGAIN = "Not run, as it ran before the retry. If it must happen again, ask for a new message."


@dataclass(frozen=True)
class Failure:
    id: str
    kind: Literal["failed input", "set aside", "failed delivery"]
    bot: str
    who: str
    """An input's sender, or where a post was to go."""
    text: str
    why: str
    at: datetime
    conversation_id: str | None
    may_repeat: bool = False
    """The platform may have the post already."""


def failures(tx: Transaction, most: int | None = None) -> list[Failure]:
    """The newest first."""
    inputs = (_of_input(tx, each) for each in browsing.failed_inputs(tx, most))
    posts = (_of_post(tx, each) for each in browsing.failed_posts(tx, most))
    return sorted([*inputs, *posts], key=lambda each: each.at, reverse=True)[:most]


def retry(tx: Transaction, setup: Setup, failure_id: str) -> str:
    """It stops being a failure in the same commit, so asking twice tries once."""
    failed = _find(tx, failure_id)
    return _send_again(tx, setup, failed) if isinstance(failed, Post) else _take_again(tx, setup, failed)


def dismiss(tx: Transaction, failure_id: str) -> str:
    failed = _find(tx, failure_id)
    if isinstance(failed, Post):
        tx.posts.update(failed, state="dismissed")
        tx.emit("post.dismissed", failed.bot, post=failed.id)
    else:
        tx.inputs.update(failed, state="dismissed")
        tx.emit("input.dismissed", tx.conversations.get(failed.conversation_id), input=failed.id)
    return "Dismissed."


def dismiss_all(tx: Transaction) -> str:
    count = browsing.dismiss_failures(tx)
    tx.emit("failures.dismissed", count=count)
    return f"Dismissed {count:,}."


def earlier_outcome(step: Step, call: Call, plan: Plan) -> Outcome | None:
    """What a retried turn is told in place of running a call whose effect the failed try has had."""
    if plan.permission == "read" or plan.tool.toolset in _MEANT_TO_BE_REPEATED:
        return None
    if not (last := step.tx.budgets.get(step.input.budget_id).retried_after):
        return None
    wanted = json.loads(plan.arguments_json)
    for ran in _effects(step.tx, step.input):
        if ran.id <= last and ran.id != call.id and _was(ran, plan.tool, wanted):
            return Outcome(f"{_NOT_AGAIN} It gave: {ran.result}", ran.is_error)
    return None


def _find(tx: Transaction, failure_id: str) -> Input | Post:
    parts = re.fullmatch(r"(input|post)-([0-9]{1,18})", failure_id.strip().lower())
    row = parts and (tx.posts if parts[1] == "post" else tx.inputs).first(id=int(parts[2]))
    if not row:
        raise BotyardError("There is no failure with that id. `botyard pending` lists them.")
    if row.state != "failed" if isinstance(row, Post) else not browsing.failed_inputs(tx, 1, id=row.id):
        raise BotyardError("That no longer awaits a retry.")
    return row


def _send_again(tx: Transaction, setup: Setup, post: Post) -> str:
    """The courier goes on from the first part that was not sent, and marks one that is in doubt."""
    setup.bot(post.bot)
    if post.wait_id and not tx.waits.count(id=post.wait_id, state="open"):
        raise BotyardError("What that message asks is no longer open. Dismiss it.")
    tx.posts.update(post, state="pending", error="", not_before=None)
    tx.emit("post.added", post.bot, address=vars(post.address), post=post.id)
    return "It will be sent again" + (", marked as a possible repeat if need be." if post.in_doubt else ".")


def _take_again(tx: Transaction, setup: Setup, failed: Input) -> str:
    """As a new input of the same sender, on the same budget, which keeps what it knew of outside content."""
    conversation = tx.conversations.get(failed.conversation_id)
    bot = setup.bot(conversation.bot)
    if setup.role(tx, failed.actor, conversation.home) is None:
        raise BotyardError(
            f"{failed.actor.principal} no longer has access. Let them in again, or dismiss this."
        )
    if conversation.kind == "session":
        conversation = _reopen(tx, conversation)
    limits, budget = bot.roster.get(conversation.agent, bot).limits, tx.budgets.get(failed.budget_id)
    effects, in_chat = _effects(tx, failed), conversation.kind == "chat"
    tx.budgets.update(
        budget,
        model_requests=limits.model_requests if in_chat else limits.session_model_requests,
        told_of=() if in_chat else budget.told_of,
        retried_after=max((call.id for call in effects), default=0),
    )
    lines = ["The operator is retrying a turn that failed, so its input follows again."]
    if effects:
        lines.append("These calls have run already. Do not repeat them:")
        lines += (f"{brief(call)}: {call.result[:200]}" for call in effects[-_MOST_RECALLED:])
    transcript.append(tx, conversation, note("\n".join(lines)))
    tx.inputs.update(failed, state="retried")
    enqueue(tx, conversation, failed.origin, failed.actor, budget.id, **_once_more(tx, failed))
    return "It is queued again." + (" The calls that ran will not be repeated." if effects else "")


def _once_more(tx: Transaction, failed: Input) -> dict[str, Any]:
    """A prompt has the text of what was enclosed. Messages that joined the turn were lost with it."""
    here = {"conversation_id": failed.conversation_id}
    if failed.origin is Origin.RESULT and (call := tx.calls.first(id=failed.call_id or 0)):
        text = call.result if call.state == "done" else failed.text
        return {"text": text, "source": brief(call), "is_error": call.is_error}
    turn = (failed.id, *(each.id for each in tx.inputs.find(**here, joined=failed.budget_id)))
    messages = (each.message for each in tx.entries.find(**here, input_id=turn))
    prompts = "\n\n".join(message["text"] for message in messages if message["kind"] == "prompt")
    return {"text": prompts or failed.text, "source": failed.source, "enclosed": failed.enclosed}


def _reopen(tx: Transaction, session: Conversation) -> Conversation:
    if session.status != "failed":
        raise BotyardError(f"The session is {session.status} by now. Dismiss this, or start another.")
    reporting.owe_another(tx, session)
    return tx.conversations.update(session, status="open", result="")


def _effects(tx: Transaction, turn: Input) -> list[Call]:
    return [call for call in browsing.calls_on_budget(tx, turn) if call.permission not in (None, "read")]


def _was(ran: Call, tool: AnyTool, arguments: Any) -> bool:
    return (ran.tool or ran.name) in tool.names and tool_arguments(ran) == arguments


def tool_arguments(ran: Call) -> Any:
    """Those of the tool that a call came to, which may be wrapped in those of `call_tool`."""
    try:
        given = json.loads(ran.arguments.strip() or "{}")
        inner = given.get("arguments") or {} if ran.name in (CALL_TOOL, "call_tool") else given
        return json.loads(inner) if isinstance(inner, str) else inner
    except (ValueError, AttributeError):
        return ran.arguments


def _of_input(tx: Transaction, failed: Input) -> Failure:
    return Failure(
        f"input-{failed.id}",
        "set aside" if failed.state == "set_aside" else "failed input",
        tx.conversations.get(failed.conversation_id).bot,
        failed.actor.principal,
        failed.text,
        failed.error,
        failed.created_at,
        failed.conversation_id,
    )


def _of_post(tx: Transaction, post: Post) -> Failure:
    chat = tx.conversations.chat_at(post.address)
    return Failure(
        f"post-{post.id}",
        "failed delivery",
        post.bot,
        f"{post.channel}:{post.room}",
        post.text,
        post.error,
        post.created_at,
        chat.id if chat else None,
        may_repeat=post.in_doubt,
    )
