"""For a tool whose results hold outside content only at times."""

from botyard.runtime.budgets import mark_outside_content
from botyard.runtime.contexts import CallContext
from botyard.store import Transaction


async def note_outside_content(context: CallContext) -> None:
    def mark(tx: Transaction) -> None:
        if turn := tx.inputs.first(conversation_id=context.conversation_id, state="active"):
            mark_outside_content(tx, turn.budget_id)

    await context.facilities.store.write(mark)
