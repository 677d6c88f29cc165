"""Calls that wait for a person's yes."""

import json
from typing import Literal, TypeAlias

from pydantic_core import to_jsonable_python

from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL, Actor, Address, Button
from botyard.definitions.bots import ApprovalRule, BotSpec
from botyard.policy.approvers import approval_rule, approvers
from botyard.policy.verdicts import gravest
from botyard.runtime import waits
from botyard.runtime.outbox import direct_address, post, room_address, verbatim
from botyard.runtime.setup import Setup
from botyard.runtime.step import PARKED, Outcome, Step
from botyard.store import Transaction
from botyard.store.records import Call, Grant, Wait, new_id
from botyard.tools import AnyTool, Arguments

Decision: TypeAlias = Literal["approve", "always", "deny"]


def always_approved(step: Step, tool: AnyTool, arguments: Arguments) -> bool:
    requester = step.input.actor.principal
    grant = step.tx.grants.first(
        bot=step.conversation.bot, principal=requester, tool=tool.id, host=tool.host_of(arguments)
    )
    return grant is not None and "pay" not in tool.classes(arguments).values()


def request(step: Step, call: Call, tool: AnyTool, arguments: Arguments) -> Outcome:
    bot, actor = step.setup.bots[step.conversation.bot], step.input.actor
    classes = tool.classes(arguments)
    rule = approval_rule(bot, tool, classes)
    shown = json.dumps(to_jsonable_python(arguments), indent=2, ensure_ascii=False)
    host = tool.host_of(arguments)
    wait = step.open_wait(
        "approval",
        call,
        rule.expire_after,
        bot=bot.id,
        tool=tool.id,
        classes=classes,
        host=host,
        arguments=shown,
    )

    decisions = ["approve", "deny"] if gravest(classes.values()) == "pay" else ["approve", "always", "deny"]
    buttons = [Button(decision.title(), f"{wait.id}:{decision}") for decision in decisions]
    text = (
        f"Approval needed. `{_plain(actor.name)}` ({actor.principal}) wants {call.agent} to run `{tool.id}`"
        f"{_on(host)}:\n{verbatim(shown, 'json')}\n"
        f"`/approve {wait.id}` or `/deny {wait.id}`"
    )
    places = _where_to_ask(step, bot, rule)
    for address in places:
        post(step.tx, address, text, step.input.budget_id, buttons=buttons, wait_id=wait.id)
    if step.conversation.address not in places and not actor.principal.startswith("bot:"):
        asked = "I have asked for it" if places else "The operator can give it with `botyard pending`"
        step.post(f"`{tool.id}` needs approval (request `{wait.id}`). {asked}.", wait_id=wait.id)
    return PARKED


def may_decide(setup: Setup, wait: Wait, principal: str) -> bool:
    """By the files as they are now, so that removing an approver takes effect at once."""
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
    if decision == "always" and "pay" in details["classes"].values():
        raise BotyardError("A payment can be approved only one at a time.")
    waits.end(tx, wait, "Approved.")
    if decision == "approve":
        return f"Approved `{details['tool']}`."

    covers = {
        "bot": details["bot"],
        "principal": wait.actor.principal,
        "tool": details["tool"],
        "host": details["host"],
    }
    grant = tx.grants.first(**covers) or tx.grants.add(
        Grant(id=new_id(6), granted_by=approver.principal, created_at=tx.now, **covers)
    )
    return (
        f"Approved. From now on {grant.principal} may run `{grant.tool}`{_on(grant.host)} without asking. "
        f"To undo: `/revoke {grant.id}`"
    )


def _where_to_ask(step: Step, bot: BotSpec, rule: ApprovalRule) -> list[Address]:
    requester = step.input.actor.principal
    people = approvers(rule, bot, step.setup.default.owners, requester)
    if requester in people and (requester == LOCAL or not rule.room):
        return [step.conversation.address]
    if rule.room:
        return [room_address(bot.id, rule.room)]
    # A bot that is only messaged by others has no channel, so it asks through the one at the root.
    speakers = [bot, step.setup.bots[step.conversation.home]]
    found = (
        next(
            (direct_address(each.id, person) for each in speakers if each.is_on(person.partition(":")[0])),
            None,
        )
        for person in people
    )
    return [address for address in found if address]


def _on(host: str) -> str:
    return f" on `{_plain(host)}`" if host else ""


def _plain(text: str) -> str:
    """Fit for a code span, so that a chosen name cannot pass for part of the prompt."""
    return " ".join(text.replace("`", "'").split())
