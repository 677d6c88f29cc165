"""The `memory` tool."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from botyard.common.words import PermissionClass
from botyard.runtime.contexts import AtomicContext
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.remembering.notes import Notes, folded
from botyard.tools import Arguments, ToolError, tool
from botyard.toolsets.knowledge import forget_in_pages

MOST_OPERATIONS = 50
LONGEST_QUERY = 500

_ACTIONS: dict[str, PermissionClass] = {"apply": "write", "read": "read", "forget": "delete"}


class Operation(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    op: Literal["add", "replace", "remove"]
    text: str = ""
    old: str = Field("", description="Part of the note to replace or remove.")


def _may_be_for_everyone(arguments: Arguments) -> bool:
    action: str = arguments["action"]
    return action == "forget" or (action == "apply" and arguments["target"] == "memory")


@tool(actions=_ACTIONS, contained=True, guests=dict.fromkeys(_ACTIONS, True), lasting=_may_be_for_everyone)
def memory(
    context: AtomicContext,
    action: Literal["apply", "read", "forget"],
    target: Literal["user", "memory"] = "user",
    operations: Annotated[Sequence[Operation], Field(max_length=MOST_OPERATIONS)] = (),
    query: str = "",
) -> str:
    """Keep short, lasting facts, which you are then always shown. apply takes operations.
    forget erases every note containing query.

    Args:
        target: user is this person. memory is shown to everyone who uses the bot.
    """
    notes = Notes(context.step.tx, Viewer.of(context))
    if action == "read":
        return notes.listing() or "There are no notes."
    if action == "forget":
        return _forget(notes, query)
    if not operations:
        raise ToolError('apply needs operations, like [{"op": "add", "text": "Prefers tea."}].')
    try:
        return _apply(notes, operations, shared=target == "memory")
    except ToolError as error:
        raise ToolError(f"Nothing was changed. {error}") from None


def _apply(notes: Notes, operations: Sequence[Operation], *, shared: bool) -> str:
    audience = notes.viewer.audience_to_write(shared=shared, otherwise="Use the target user.")
    before = {whose: used for whose, used, _ in notes.allowances(audience)}
    for operation in operations:
        _carry_out(notes, audience, operation)
    for whose, used, most in notes.allowances(audience):
        if used > max(most, before[whose]):  # Whoever is over a limit can still cut down.
            raise ToolError(
                f"That is {used - most:,} characters more than the {most:,} that {whose} may have. "
                "Write less, or make room in the same batch: remove notes, or replace them with shorter ones."
            )
    if shared:
        return "Saved, for everyone who uses this bot."
    return "Saved, for this person only." if notes.viewer.in_private else "Saved, for this room."


def _carry_out(notes: Notes, audience: str, operation: Operation) -> None:
    text = " ".join(
        operation.text.split()
    )  # On one line, a note cannot pass for a heading or another's note.
    old = operation.old.strip()
    match operation.op:
        case "add" if text:
            notes.add(audience, text)
        case "replace" if text and old:
            notes.replace(audience, old, text)
        case "remove" if old or text:
            notes.remove(audience, old or text)
        case _:
            raise ToolError("add needs text, remove needs old, and replace needs both.")


def _forget(notes: Notes, query: str) -> str:
    if not 2 <= len(folded(query)) <= LONGEST_QUERY:
        raise ToolError(f"forget needs a query of 2 to {LONGEST_QUERY} characters: the text to forget.")
    gone, kept = notes.forget(query)
    pages_changed, pages_kept = forget_in_pages(notes.tx, notes.viewer, query)
    lines = [f"Notes erased here: {gone}. Knowledge pages that lost it: {pages_changed}."]
    if kept := kept + pages_kept:
        lines.append(f"Notes and pages that have it, which only their author or an owner can change: {kept}.")
    lines += [
        "It is gone from all this person's notes, and recall will not show their earlier runs that hold it.",
        "Transcripts, files and pages read from a source are not erased: the operator has `botyard forget`.",
    ]
    return " ".join(lines)
