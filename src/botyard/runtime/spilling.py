"""A result that is too long for a model goes to a file, and the model gets its start."""

from typing import TYPE_CHECKING

from botyard.common.secrets import redact
from botyard.models.window import start_of, tokens_in
from botyard.runtime.keeping import RESULTS, keep
from botyard.store.records import Call

if TYPE_CHECKING:
    from botyard.runtime.step import Step

READ_FILE = "files__read_file"
CALL_TOOL = "system__call_tool"

# In characters.
LONGEST_SHOWN = 50_000
LONGEST_KEPT = 5_000_000
# In tokens.
ALWAYS_SHOWN = 300


def spilled(step: "Step", call: Call, text: str, offset: int | None) -> str:
    """`offset` is where in a file the text begins, if it was read from one, and so needs no other."""
    text = redact(text).replace("\0", "")  # First, so that the cut cannot leave half a secret.
    shown = _shown(step, call, text[:LONGEST_SHOWN])
    if len(shown) == len(text):
        return text
    if offset is not None:
        return f"{shown}\n[There is more. Go on with offset={offset + len(shown)}.]"

    content = text[:LONGEST_KEPT].encode(errors="replace")
    path = keep(step.tx, step.conversation, RESULTS, f"{call.id}.txt", content)
    kept = "The whole result is" if len(text) <= LONGEST_KEPT else f"The first {LONGEST_KEPT:,} are"
    if tool := reader(step):
        advice = f"To read on, call {tool} with that path and offset={len(shown)}."
    else:
        advice = "You have no tool that can read it. If you need more, ask the tool for less at a time."
    return f"{shown}\n[Cut off: {len(text) - len(shown):,} more characters. {kept} in {path}. {advice}]"


def room_for(step: "Step") -> int | None:
    """The estimated tokens that a request of this conversation may have, if that is known yet."""
    conversation, bot = step.conversation, step.setup.bots[step.conversation.bot]
    window = step.setup.models.window(bot.roster.get(conversation.agent, bot).model)
    return int(window.room / (conversation.token_scale or 1)) if window else None


def reader(step: "Step") -> str | None:
    """How this turn can read the conversation's virtual folder."""
    scope = step.setup.scope(step.tx, step.input, step.conversation)
    if scope is None:
        return None
    toolbox = step.setup.toolbox(scope)
    bound = toolbox.offered.get(READ_FILE) or toolbox.reachable.get(READ_FILE)
    if bound is None or bound.binding.folder:
        return None
    if READ_FILE in toolbox.offered:
        return bound.name
    return "read_file of the toolset files, through call_tool," if CALL_TOOL in toolbox.offered else None


def _shown(step: "Step", call: Call, text: str) -> str:
    """As much as the model can take. The results of one reply share a third of its room."""
    if call.by_hand or tokens_in(text) <= ALWAYS_SHOWN or (room := room_for(step)) is None:
        return text
    if call.entry_id:
        room //= step.tx.calls.count(conversation_id=call.conversation_id, entry_id=call.entry_id)
    return start_of(text, max(room // 3, ALWAYS_SHOWN))
