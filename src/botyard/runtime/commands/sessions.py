"""The command about sessions."""

from botyard.common.errors import BotyardError
from botyard.runtime.commands.registry import Speaker, command
from botyard.runtime.sessions.cancelling import cancel
from botyard.runtime.sessions.overview import Overseer, standing
from botyard.runtime.setup import own_zone


@command("sessions [[cancel] ID]")
def sessions(speaker: Speaker, text: str) -> str:
    """List your sessions, show one, or cancel one"""
    tx, principal = speaker.tx, speaker.actor.principal
    overseer = Overseer(tx, speaker.setup, principal, speaker.chat)
    zone = own_zone(tx, principal) or speaker.bot.zone
    match text.lower().split():
        case [] | ["list"]:
            lines = [f"- {standing(tx, each, zone)}" for each in overseer.listed()]
            return "\n".join(lines) or "You have no sessions here."
        case ["cancel", session_id]:
            cancel(tx, overseer.to_cancel(session_id))
            return f"Cancelled `{session_id}`."
        case [session_id] if session_id != "cancel":
            found = standing(tx, overseer.to_read(session_id), zone)
            return f"{found}\n\n{found.result}".strip()
    raise BotyardError("Write `/sessions`, `/sessions ID` or `/sessions cancel ID`.")


def still_open(speaker: Speaker) -> str:
    """What /new and /stop add to their replies, as they leave a chat's sessions at work."""
    theirs = {"kind": "session", "status": "open", "started_by": speaker.actor.principal}
    here = speaker.tx.conversations.at(speaker.chat.address, **theirs)
    if not here:
        return ""
    if len(here) == 1:
        return f" The session `{here[0].id}` carries on. To end it: `/sessions cancel {here[0].id}`"
    return f" {len(here)} sessions carry on. To see or end them: `/sessions`"
