"""Holding a child to the tools of whoever began it."""

from collections.abc import Iterable
from dataclasses import replace

from botyard.policy.lending import lent
from botyard.policy.verdicts import TASK_COMPLETE
from botyard.runtime.step import Step
from botyard.store.records import Conversation


def fence_in(step: Step, tool_ids: Iterable[str]) -> Conversation:
    # An empty fence is none, so it always has the tool that every child has.
    return step.tx.conversations.update(step.conversation, fence=tuple(sorted({*tool_ids, TASK_COMPLETE})))


def confined(step: Step, wait_id: str) -> Step:
    """As a child takes up its task, which is when its servers have listed their tools.

    Another bot keeps its own tools, as its file and `contacts` say.
    """
    tx, setup, child = step.tx, step.setup, step.conversation
    wait = tx.waits.get(wait_id)
    parent = tx.conversations.get(wait.conversation_id)
    if parent.bot != child.bot or not (parent.fence or wait.details.get("confined")):
        return step
    own, lender = setup.scope(tx, step.input, child), setup.scope(tx, step.input, parent)
    tool_ids: Iterable[str] = ()
    if own and lender and wait.agent in lender.bot.roster:
        lender = replace(lender, agent_id=wait.agent)
        tool_ids = lent(lender, setup.toolbox(lender), own, setup.toolbox(own))
    return replace(step, conversation=fence_in(step, tool_ids))
