"""The command that takes back edits to real folders."""

from botyard.common.errors import BotyardError
from botyard.common.words import Role
from botyard.runtime.commands.registry import Speaker, command
from botyard.runtime.folders.undo import CALL
from botyard.runtime.step import Step


@command("undo", in_turn=True)
def undo(speaker: Speaker, arguments: str) -> None:
    """Restore the files that I last changed in a granted folder"""
    if arguments or speaker.turn is None:
        raise BotyardError("Write `/undo` alone. It undoes one turn's edits each time.")
    last = speaker.tx.edits.last(root_id=speaker.chat.id)
    if last is None:
        raise BotyardError("There is nothing to undo.")
    if last.principal != speaker.actor.principal and speaker.role is not Role.OWNER:
        raise BotyardError(
            f"The last edits were for `{last.principal}`. Only they or an owner can undo them."
        )
    Step(speaker.tx, speaker.setup, speaker.chat, speaker.turn).add_call(CALL, last.budget_id, entry_id=None)
