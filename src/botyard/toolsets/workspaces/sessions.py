"""Sessions, from outside. This is the one way from a chat to a workspace."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from botyard.common.names import suggest
from botyard.common.words import Origin, Surface
from botyard.runtime import logbook, sessions
from botyard.runtime.budgets import mark_outside_content
from botyard.runtime.contexts import AtomicContext
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.remembering.notes import folded
from botyard.runtime.sessions.cancelling import cancel
from botyard.runtime.sessions.deleting import delete
from botyard.runtime.sessions.overview import Overseer, standing
from botyard.runtime.sessions.reporting import has_read_outside_content
from botyard.store.records import Conversation
from botyard.tools import ToolError, Toolset
from botyard.toolsets.parameters import Text

LONGEST_LOG_LINE = 500
MOST_CHILDREN_NAMED = 20

toolset = Toolset()


@toolset.tool(contained=True)
def start_session(
    context: AtomicContext,
    prompt: Text,
    agent_id: str | None = None,
    template: str | None = None,
    workspace: str | None = None,
) -> str:
    """Start a long task in a workspace, with files and a shell. Its result arrives later as a message.

    Args:
        prompt: The whole task. The session does not see this conversation.
        agent_id: Default: you.
        template: For its new workspace.
        workspace: The id of an existing one to use instead.
    """
    step, agent_id = context.step, agent_id or context.agent
    tx, permitted = step.tx, [context.agent, *context.scope.colleagues]
    if agent_id not in permitted:
        raise ToolError(f"'{agent_id}' is not an agent that you can use. {suggest(agent_id, permitted)}")
    if workspace:
        _check_belongs_here(context)
    root = tx.conversations.get(step.conversation.root_id)
    session = sessions.start_session(
        tx,
        context.setup,
        context.bot,
        agent_id,
        prompt,
        step.input.actor,
        reports_to=root if root.kind == "session" else step.chat,
        cause=tx.budgets.get(step.input.budget_id),
        origin=Origin.BOT,
        source=context.agent,
        workspace=workspace,
        template=template,
        fence=_fence(context),
    )
    return (
        f"Started session {session.id} in workspace {session.workspace_id}. "
        "Do not wait or poll: end your reply, and its result will come by itself."
    )


@toolset.tool(permission="read")
def list_sessions(context: AtomicContext) -> str:
    """List the person's open and latest sessions, and what each waits for."""
    _check_belongs_here(context)
    listed = _overseer(context).listed()
    lines = (_unless_forgotten(context, each, _shown(context, each)) for each in listed)
    return "\n".join(f"- {line}" for line in lines) or "There are no sessions here."


@toolset.tool(permission="delete", contained=True)
def cancel_session(context: AtomicContext, session_id: str) -> str:
    """Stop a session for good. Its workspace stays."""
    tx, session = context.step.tx, _overseer(context).to_cancel(session_id)
    above: str | None = context.step.conversation.root_id
    while above and above != session.id:
        above = tx.conversations.get(above).reports_to
    if above:
        raise ToolError("You are part of that session. To end your task, call task_complete.")
    cancel(tx, session)
    return f"Cancelled {session.id}."


@toolset.tool(permission="delete", contained=True)
def delete_session(context: AtomicContext, session_id: str) -> str:
    """Delete an ended session and its log. Its workspace stays."""
    step, session = context.step, _overseer(context).to_cancel(session_id)
    # Or else `limits.sessions`, which counts them, would never be reached.
    if session.cause in (step.input.budget_id, step.tx.conversations.get(step.conversation.root_id).cause):
        raise ToolError("That session follows from this very request. It can be deleted at a later one.")
    delete(step.tx, session)
    return f"Deleted {session.id}."


@toolset.tool(permission="read")
def logs(context: AtomicContext, session_id: str, last: Annotated[int, Field(ge=1, le=200)] = 20) -> str:
    """Read the last steps of a session, or of one of its sub-agents."""
    _check_belongs_here(context)
    tx, own = context.step.tx, {"kind": "child", "bot": context.bot}  # Another bot's work is its own.
    child = tx.conversations.first(id=session_id.lower(), **own)
    session = _overseer(context).to_read(child.root_id if child else session_id)
    lines = logbook.lines_of(tx, child or session, context.scope.zone, last)
    kept = (replace(each, text=_unless_forgotten(context, session, each.text)) for each in lines)
    heading = _unless_forgotten(context, session, _shown(context, session))
    children = sorted(tx.conversations.find(root_id=session.id, **own), key=lambda each: each.created_at)
    named = [f"Sub-agent `{each.id}` {each.agent}, {each.status}" for each in children[-MOST_CHILDREN_NAMED:]]
    return "\n".join([heading, *named, *(logbook.as_text(each, LONGEST_LOG_LINE) for each in kept)])


def _fence(context: AtomicContext) -> tuple[str, ...]:
    """One that was set on a chat could not name the workspace's tools, so `start_session` stands for them."""
    fence = context.step.conversation.fence
    if fence and context.surface is Surface.CHAT:
        return (*fence, *(tool.id for tool in context.setup.catalog["workspace"]))
    return fence


def _overseer(context: AtomicContext) -> Overseer:
    return Overseer(context.step.tx, context.setup, context.principal, context.step.conversation)


def _check_belongs_here(context: AtomicContext) -> None:
    if Viewer.of(context).here is None:
        raise ToolError(
            "This run posts in another person's direct chat, so it cannot use what is kept there."
        )


def _shown(context: AtomicContext, session: Conversation) -> str:
    """What a session has read from outside, its reader has too."""
    tx = context.step.tx
    if has_read_outside_content(tx, session):
        mark_outside_content(tx, context.step.input.budget_id)
    found = standing(tx, session, context.scope.zone)
    return f"{found} (workspace {found.workspace})"


def _unless_forgotten(context: AtomicContext, session: Conversation, text: str) -> str:
    """What `memory` was told to forget must not come back this way."""
    visible = Viewer.of(context).visible
    for each in context.step.tx.omissions.find(bot=session.bot):
        applies = each.principal == session.started_by or each.audience in visible
        if applies and session.created_at <= each.created_at and each.text in folded(text):
            return f"(Left out of session {session.id}, as it holds something that was forgotten.)"
    return text
