"""Starting a session, for the operator, for a turn or for a trigger."""

from typing import Any, get_args

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.words import LOCAL, TERMINAL, Actor, Address, Audience, Origin, Pick, Role, Surface
from botyard.definitions.agents import Limits
from botyard.definitions.workspaces import DEFAULT
from botyard.runtime.budgets import Allowance, open_budget
from botyard.runtime.inbox import UNATTENDED, enqueue
from botyard.runtime.setup import Setup
from botyard.runtime.workspaces import add_workspace, check_template, usable_workspace
from botyard.store import Transaction
from botyard.store.records import Budget, Conversation, new_id


def start_session(
    tx: Transaction,
    setup: Setup,
    bot_id: str,
    agent_id: str,
    prompt: str,
    actor: Actor,
    *,
    reports_to: Conversation | None = None,
    attended: bool = False,
    cause: Budget | None = None,
    origin: Origin = Origin.PERSON,
    source: str = "",
    workspace: str | None = None,
    template: str | None = None,
    outside_content: bool = False,
    picks: tuple[Pick, ...] = (),
    fence: tuple[str, ...] = (),
) -> Conversation:
    """Begin a root of its own, which acts as `actor`. A refusal is raised before anything is written.

    It shares the address and audience of `reports_to`, a chat or a session, which gets its result as an
    input. Without one it is the operator's, and `attended` says whether a terminal follows it.
    `cause` is the budget of the message or firing that asks for it. `origin` and `source` stamp the prompt.
    """
    bot = setup.bot(bot_id)
    if agent_id not in bot.roster:
        raise BotyardError(f"{bot.id} has no agent '{agent_id}'. {suggest(agent_id, bot.roster)}")
    limits, session_id = bot.roster[agent_id].limits, new_id(8)
    first_cause = _first_cause(cause, reports_to)
    _check_limits(tx, bot.id, bot.limits, actor, first_cause)
    place = _place(bot.id, session_id, reports_to, attended)
    workspace_id = _workspace(tx, setup, bot.id, actor, place["audience"], workspace, template)
    session = tx.conversations.add(
        Conversation(
            **place,
            id=session_id,
            root_id=session_id,
            key=session_id,
            kind="session",
            surface=Surface.SESSION,
            bot=bot.id,
            agent=agent_id,
            started_by=actor.principal,
            reports_to=reports_to.id if reports_to else None,
            cause=first_cause or open_budget(tx, bot.limits).id,
            workspace_id=workspace_id,
            picks=picks,
            fence=fence,
            created_at=tx.now,
        )
    )
    tx.emit("conversation.started", session)
    budget = open_budget(
        tx,
        limits,
        session=True,
        outside_content=outside_content or bool(cause and cause.outside_content),
        # Only the scheduled run itself may lengthen its chain, or else the chain could branch.
        follow_ups=0 if cause and cause.follow_ups is not None else None,
        file_schedule=cause.file_schedule if cause else "",
        told_of=get_args(Allowance) if reports_to else (),  # Its report says what ran out.
    )
    enqueue(tx, session, origin, actor, budget.id, prompt, source=source)
    return session


def _first_cause(cause: Budget | None, reports_to: Conversation | None) -> str | None:
    """A session's own sessions count against the message that began them all."""
    return (reports_to.cause if reports_to else None) or (cause.id if cause else None)


def _check_limits(tx: Transaction, bot_id: str, limits: Limits, actor: Actor, cause: str | None) -> None:
    if cause and tx.conversations.count(cause=cause) >= limits.sessions:
        raise BotyardError(
            f"No more than {limits.sessions} sessions may follow from one request (limits.sessions). "
            "Say where things stand."
        )
    theirs = tx.conversations.count(kind="session", status="open", bot=bot_id, started_by=actor.principal)
    if actor.principal != LOCAL and theirs >= limits.open_sessions:
        raise BotyardError(
            f"{actor.principal} has the limit of {limits.open_sessions} open sessions "
            "(limits.open_sessions). One must end or be cancelled first."
        )


def _workspace(
    tx: Transaction,
    setup: Setup,
    bot_id: str,
    actor: Actor,
    audience: str,
    existing: str | None,
    template: str | None,
) -> str:
    bot, principal = setup.bots[bot_id], actor.principal
    if not existing:
        check_template(setup, bot, template or DEFAULT, principal)
        return add_workspace(tx, bot, template, audience, principal).id
    if template:
        raise BotyardError("A template is for a new workspace. Give a workspace or a template, not both.")
    role = Role.OWNER if setup.owns(principal, bot_id) else Role.MEMBER
    found = usable_workspace(tx, bot_id, existing, audience, principal, role)
    check_template(setup, bot, found.template, principal)
    return found.id


def _place(bot_id: str, session_id: str, beside: Conversation | None, attended: bool) -> dict[str, Any]:
    own = Address(bot_id, TERMINAL if attended else UNATTENDED, session_id)
    address = beside.address if beside else own
    return {
        "home": address.bot,
        "channel": address.channel,
        "room": address.room,
        "thread": address.thread,
        "direct": beside.direct if beside else True,
        "audience": beside.audience if beside else Audience.person(LOCAL),
    }
