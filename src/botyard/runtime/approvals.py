"""Calls that wait for a person's yes."""

import json
from typing import Literal, TypeAlias

from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL, Actor, Address, Button, Role
from botyard.definitions.bots import ApprovalRule, BotSpec
from botyard.policy.approvers import approval_rule, approvers
from botyard.runtime import waits
from botyard.runtime.addresses import direct_address, owners_chats, reachable, room_address
from botyard.runtime.hurdles import Hurdle, approvers_of
from botyard.runtime.outbox import in_code, post, verbatim
from botyard.runtime.planning import Plan
from botyard.runtime.setup import Setup
from botyard.runtime.step import PARKED, Outcome, Step
from botyard.store import Transaction
from botyard.store.records import ANYONE, Call, Grant, Ruling, Wait, new_id
from botyard.tools import all_tools

Decision: TypeAlias = Literal["approve", "always", "deny"]


def request(step: Step, call: Call, plan: Plan, hurdle: Hurdle) -> Outcome:
    bot, actor, tool = step.setup.bots[step.conversation.bot], step.input.actor, plan.tool
    rule = approval_rule(bot, tool.names, plan.classes)
    if hurdle.kind == "confirmation":
        opening = f"Please confirm that you want this, since I have just read outside content: `{tool.id}`"
        places = (
            owners_chats(step.tx, step.setup, step.conversation.home)
            if actor.is_bot
            else [step.conversation.address]
        )
    elif hurdle.kind == "host" and plan.context.role is Role.GUEST:
        return Outcome(f"Denied: {hurdle.subject} has not been allowed for {tool.id}.", is_error=True)
    elif people := approvers_of(step, plan):
        requester = f"{in_code(actor.name)} ({actor.principal})"
        opening = f"Approval needed. {requester} asks {call.agent} to run `{tool.id}`"
        places = _where_to_ask(step, bot, rule, people)
    else:
        return Outcome(
            "Denied: it needs approval, and nobody but its requester could give it.", is_error=True
        )

    shown = json.dumps(json.loads(plan.arguments_json), indent=2, ensure_ascii=False)
    host = hurdle.subject if hurdle.kind == "host" else plan.host
    why = [_objection(ruling) for ruling in hurdle.objections]
    wait = step.open_wait(
        "approval",
        call,
        rule.expire_after,
        hurdle=hurdle.key,
        cut_short=hurdle.cut_short,
        bot=bot.id,
        tool=tool.id,
        names=tool.names,
        connects_as=tool.connects_as,
        classes=plan.classes,
        host=host,
        arguments=shown,
        why=why,
    )
    buttons = [Button(decision.title(), f"{wait.id}:{decision}") for decision in decisions_on(wait)]
    page = f", starting from {in_code(plan.starts_from)}" if plan.starts_from else ""
    commands = f"`/approve {wait.id}` or `/deny {wait.id}`"
    lines = [f"{opening}{_on(host)}{page}", _remark(plan, hurdle), *why, verbatim(shown, "json"), commands]
    text = "\n".join(filter(None, lines))
    for address in places or [direct_address(step.tx, step.conversation.home, LOCAL)]:
        post(step.tx, address, text, step.input.budget_id, buttons=buttons, wait_id=wait.id)
    if step.conversation.address not in places and not actor.is_bot:
        asked = "I have asked for it" if places else "The operator can give it with `botyard pending`"
        step.post(f"`{tool.id}` needs approval (request `{wait.id}`). {asked}.", wait_id=wait.id)
    return PARKED


def _remark(plan: Plan, hurdle: Hurdle) -> str:
    if hurdle.kind == "host":
        return (
            f"It is the first request there. Approving lets `{plan.tool.connects_as}` reach it from now on."
        )
    return plan.asks if hurdle.kind == "once" else ""


def _objection(ruling: Ruling) -> str:
    policy = f"The {'judge' if ruling.policy == 'judge' else 'policy'} on {in_code(ruling.key)}"
    if not ruling.reason:
        return f"{policy} requires approval."
    return f"{policy} {'could not decide' if ruling.failed else 'says'}: {in_code(ruling.reason)}"


def _kind(wait: Wait) -> str:
    return str(wait.details["hurdle"]).partition(" ")[0]


def _can_be_always(wait: Wait) -> bool:
    return _kind(wait) == "approval" and "pay" not in wait.details["classes"].values()


def decisions_on(approval: Wait) -> tuple[Decision, ...]:
    return ("approve", "always", "deny") if _can_be_always(approval) else ("approve", "deny")


def reasons_for(approval: Wait) -> tuple[str, ...]:
    """Why a call asks, in Markdown."""
    details = approval.details
    if objections := details.get("why"):
        return tuple(objections)
    classes = " and ".join(sorted(set(details["classes"].values())))
    reasons = {
        "confirmation": "It has lasting effects, and outside content has entered the turn.",
        "host": "It is the first request to that host. Approving allows the host from now on.",
        "once": "A call like this needs a yes each time.",
        "approval": f"The bot's permissions ask before this {classes} call.",
    }
    return (reasons[_kind(approval)],)


def may_decide(setup: Setup, wait: Wait, principal: str) -> bool:
    """By the files as they are now, so that removing an approver takes effect at once."""
    if _kind(wait) == "confirmation":
        if not wait.actor.is_bot:
            return principal == wait.actor.principal
        return setup.owns(principal, wait.details["bot"])  # An unattended run's requester is its owners.
    bot = setup.bots.get(wait.details["bot"])
    if bot is None:
        return setup.owns(principal, wait.details["bot"])
    tool_id = wait.details["tool"]
    known = (tool.names for tool in all_tools(setup.catalog) if tool.id == tool_id)
    rule = approval_rule(bot, wait.details.get("names") or next(known, [tool_id]), wait.details["classes"])
    return principal in approvers(rule, bot, setup.default.owners, wait.actor.principal)


def decide(tx: Transaction, setup: Setup, wait: Wait, approver: Actor, decision: Decision) -> str:
    """Record a decision, and return what to tell the approver."""
    withdraws = decision == "deny" and approver.principal == wait.actor.principal
    if not (withdraws or may_decide(setup, wait, approver.principal)):
        raise BotyardError(f"You cannot decide request `{wait.id}`. It is still pending.")
    details = wait.details
    tx.emit("approval.decided", details["bot"], wait=wait.id, by=approver.principal, decision=decision)
    if decision == "deny":
        waits.end(tx, wait, f"Denied by {approver.principal}. The call did not run.", is_error=True)
        return f"Denied `{details['tool']}`."
    if _kind(wait) == "host":
        return _allow_host(tx, wait, approver)
    if decision == "always" and not _can_be_always(wait):
        raise BotyardError("A call like this can be approved only one at a time.")
    waits.end(tx, wait, "Approved.")
    if decision == "approve":
        return f"Approved `{details['tool']}`."
    grant = _grant(tx, wait, approver, principal=wait.actor.principal, tool=details["tool"])
    return (
        f"Approved. From now on {grant.principal} may run `{grant.tool}`{_on(grant.host)} without asking. "
        f"To undo: `/revoke {grant.id}`"
    )


def _allow_host(tx: Transaction, wait: Wait, approver: Actor) -> str:
    grant = _grant(tx, wait, approver, principal=ANYONE, tool=wait.details["connects_as"])
    if wait.details["cut_short"]:
        stopped = f"The call stopped at its request to {grant.host}, which is allowed now."
        waits.end(
            tx,
            wait,
            f"{stopped} It may have done part of its work: check before you repeat it.",
            is_error=True,
        )
    else:
        waits.end(tx, wait, "Approved.")
    return f"`{grant.tool}` may reach {in_code(grant.host)} from now on. To undo: `/revoke {grant.id}`"


def _grant(tx: Transaction, wait: Wait, approver: Actor, *, principal: str, tool: str) -> Grant:
    covers = {"bot": wait.details["bot"], "principal": principal, "tool": tool, "host": wait.details["host"]}
    tx.grants.delete(**covers)
    return tx.grants.add(Grant(id=new_id(6), granted_by=approver.principal, created_at=tx.now, **covers))


def _where_to_ask(step: Step, bot: BotSpec, rule: ApprovalRule, people: list[str]) -> list[Address]:
    requester = step.input.actor.principal
    if requester in people and (requester == LOCAL or not rule.room):
        return [step.conversation.address]
    if rule.room:
        return [room_address(step.tx, bot.id, rule.room)]
    # A bot that is only messaged by others has no channel, so it asks through the one at the root.
    return reachable(step.tx, bot, people) or reachable(
        step.tx, step.setup.bots[step.conversation.home], people
    )


def _on(host: str) -> str:
    return f" on {in_code(host)}" if host else ""
