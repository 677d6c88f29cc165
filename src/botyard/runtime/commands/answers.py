"""Commands that settle something pending."""

from botyard.common.errors import BotyardError
from botyard.runtime import pending
from botyard.runtime.approvals import Decision
from botyard.runtime.commands.registry import Speaker, Typed, command


@command("answer ID TEXT")
def answer(speaker: Speaker, text: str) -> str:
    """Answer the question of a sub-agent or session"""
    match text.split(maxsplit=1):
        case [question_id, reply]:
            return pending.answer(
                speaker.tx, speaker.setup, speaker.actor, speaker.chat.address, question_id, reply
            )
    raise BotyardError("Write `/answer ID YOUR ANSWER`, with the id from the question.")


@command("approve ID [always]")
def approve(speaker: Speaker, text: str) -> str:
    """Approve a call or a pairing code"""
    return pending.decide(speaker.tx, speaker.setup, speaker.actor, *decision_in(Typed("approve", text)))


@command("deny ID")
def deny(speaker: Speaker, text: str) -> str:
    """Refuse a call or a pairing code"""
    return pending.decide(speaker.tx, speaker.setup, speaker.actor, *decision_in(Typed("deny", text)))


@command("revoke ID")
def revoke(speaker: Speaker, access_id: str) -> str:
    """Take back an Always, an allowed host or a pairing"""
    return pending.revoke(speaker.tx, speaker.setup, speaker.actor, access_id)


def decision_in(typed: Typed) -> tuple[str, Decision]:
    """Only the exact forms count: "/approve abc if it is cheap" approves nothing."""
    match typed.name, typed.arguments.lower().split():
        case "approve", [request_id]:
            return request_id, "approve"
        case "approve", [request_id, "always"]:
            return request_id, "always"
        case "deny", [request_id]:
            return request_id, "deny"
    raise BotyardError(f"Write `/{typed.name} ID`, with the id from the request and nothing more.")
