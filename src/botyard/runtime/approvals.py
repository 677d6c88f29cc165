"""Calls that wait for a person's yes."""

import json
from typing import Literal, TypeAlias

from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL, Actor, Address, Button
from botyard.definitions.bots import ApprovalRule, BotSpec
from botyard.policy.approvers import approval_rule, approvers
from botyard.runtime import waits
from botyard.runtime.addresses import direct_address, owners_chats, reachable, room_address
from botyard.runtime.outbox import post, verbatim
from botyard.runtime.planning import Plan
from botyard.runtime.setup import Setup
from botyard.runtime.step import PARKED, Outcome, Step
from botyard.store import Transaction
from botyard.store.records import Call, Grant, Wait, new_id

Decision: TypeAlias = Literal["approve", "always", "deny"]


CONFIRMATION = "confirmation"
"""The hurdle that the requester clears, where the approvers clear any other."""


def next_hurdle(step: Step, call: Call, plan: Plan) -> str | None:
    """What somebody must still say yes to before the call runs."""
    hurdles = []
    if plan.tool.lasting(plan.arguments) and step.tx.budgets.get(step.input.budget_id).outside_content:
        hurdles.append(CONFIRMATION)
    if plan.verdict == "ask" and not _always_approved(step, plan):
        # So that an approval does not carry over to a page that has moved meanwhile.
        hurdles.append(f"approval {plan.tool.id} {plan.host} {plan.starts_from}")
    return next((hurdle for hurdle in hurdles if hurdle not in call.cleared), None)


def _always_approved(step: Step, plan: Plan) -> bool:
    bot, requester = step.setup.bots[step.conversation.bot], step.input.actor.principal
    grant = step.tx.grants.first(bot=bot.id, principal=requester, tool=plan.tool.id, host=plan.host)
    # A grant goes no further than whoever gave it could approve now.
    return plan.permission != "pay" and grant is not None and grant.granted_by in _approvers(step, plan)


def _approvers(step: Step, plan: Plan) -> list[str]:
    bot = step.setup.bots[step.conversation.bot]
    rule = approval_rule(bot, plan.tool, plan.classes)
    return approvers(rule, bot, step.setup.default.owners, step.input.actor.principal)


def request(step: Step, call: Call, plan: Plan, hurdle: str) -> Outcome:
    bot, actor, tool = step.setup.bots[step.conversation.bot], step.input.actor, plan.tool
    rule = approval_rule(bot, tool, plan.classes)
    if hurdle == CONFIRMATION:
        opening = f"Please confirm that you want this, since I have just read outside content: `{tool.id}`"
        places = (
            owners_chats(step.tx, step.setup, step.conversation.home)
            if actor.is_bot
            else [step.conversation.address]
        )
    elif people := _approvers(step, plan):
        requester = f"`{_plain(actor.name)}` ({actor.principal})"
        opening = f"Approval needed. {requester} asks {call.agent} to run `{tool.id}`"
        places = _where_to_ask(step, bot, rule, people)
    else:
        return Outcome(
            "Denied: it needs approval, and nobody but its requester could give it.", is_error=True
        )

    shown = json.dumps(json.loads(plan.arguments_json), indent=2, ensure_ascii=False)
    details = {"bot": bot.id, "tool": tool.id, "classes": plan.classes, "host": plan.host, "arguments": shown}
    wait = step.open_wait("approval", call, rule.expire_after, hurdle=hurdle, **details)
    decisions = ["approve", "always", "deny"] if _can_be_always(wait) else ["approve", "deny"]
    buttons = [Button(decision.title(), f"{wait.id}:{decision}") for decision in decisions]
    page = f", starting from `{_plain(plan.starts_from)}`" if plan.starts_from else ""
    commands = f"`/approve {wait.id}` or `/deny {wait.id}`"
    text = f"{opening}{_on(plan.host)}{page}\n{verbatim(shown, 'json')}\n{commands}"
    for address in places or [direct_address(step.tx, step.conversation.home, LOCAL)]:
        post(step.tx, address, text, step.input.budget_id, buttons=buttons, wait_id=wait.id)
    if step.conversation.address not in places and not actor.is_bot:
        asked = "I have asked for it" if places else "The operator can give it with `botyard pending`"
        step.post(f"`{tool.id}` needs approval (request `{wait.id}`). {asked}.", wait_id=wait.id)
    return PARKED


def _can_be_always(wait: Wait) -> bool:
    return wait.details["hurdle"] != CONFIRMATION and "pay" not in wait.details["classes"].values()


def may_decide(setup: Setup, wait: Wait, principal: str) -> bool:
    """By the files as they are now, so that removing an approver takes effect at once."""
    if wait.details["hurdle"] == CONFIRMATION:
        if not wait.actor.is_bot:
            return principal == wait.actor.principal
        return setup.owns(principal, wait.details["bot"])  # An unattended run's requester is its owners.
    bot = setup.bots.get(wait.details["bot"])
    tool = setup.tool(wait.details["tool"])
    if bot is None or tool is None:
        return setup.owns(principal, wait.details["bot"])
    rule = approval_rule(bot, tool, wait.details["classes"])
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
    if decision == "always" and not _can_be_always(wait):
        raise BotyardError("A call like this can be approved only one at a time.")
    waits.end(tx, wait, "Approved.")
    if decision == "approve":
        return f"Approved `{details['tool']}`."

    covers = {
        "bot": details["bot"],
        "principal": wait.actor.principal,
        "tool": details["tool"],
        "host": details["host"],
    }
    tx.grants.delete(**covers)
    grant = tx.grants.add(Grant(id=new_id(6), granted_by=approver.principal, created_at=tx.now, **covers))
    return (
        f"Approved. From now on {grant.principal} may run `{grant.tool}`{_on(grant.host)} without asking. "
        f"To undo: `/revoke {grant.id}`"
    )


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
    return f" on `{_plain(host)}`" if host else ""


def _plain(text: str) -> str:
    """Fit for a code span, so that a chosen name cannot pass for part of the prompt."""
    return " ".join(text.replace("`", "'").split())
