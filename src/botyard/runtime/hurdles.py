"""What somebody must say yes to before a call runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from botyard.policy.approvers import approval_rule, approvers
from botyard.runtime.planning import Plan
from botyard.runtime.step import Step
from botyard.store.records import Call, Ruling


@dataclass(frozen=True)
class Hurdle:
    kind: Literal["confirmation", "host", "approval", "once"]
    """The requester gives a confirmation, and approvers the rest. Only an approval can be for always."""
    subject: str = ""
    """All that the yes depends on, so that it does not carry over to a page that has moved meanwhile."""
    cut_short: bool = False
    """The call has begun and may have changed things, so it cannot be run again."""
    objections: Sequence[Ruling] = ()
    """The policies that ask for it."""

    @property
    def key(self) -> str:
        return f"{self.kind} {self.subject}" if self.subject else self.kind


def next_hurdle(step: Step, call: Call, plan: Plan, objections: Sequence[Ruling]) -> Hurdle | None:
    # A host is cleared by its grant and not by the call's row, as the grant may be revoked.
    if host := next(filter(plan.context.reach.awaits, plan.context.hosts), None):
        return Hurdle("host", host)
    hurdles = []
    if plan.tool.lasting(plan.arguments) and step.tx.budgets.get(step.input.budget_id).outside_content:
        hurdles.append(Hurdle("confirmation"))
    subject = f"{plan.tool.id} {plan.host} {plan.starts_from}"
    once = Hurdle("once", f"{subject} {plan.asks}", objections=objections)
    if plan.asks or objections:
        hurdles.append(once)
    elif plan.verdict == "ask" and once.key not in call.cleared and not _always_approved(step, plan):
        hurdles.append(Hurdle("approval", subject))
    return next((hurdle for hurdle in hurdles if hurdle.key not in call.cleared), None)


def is_callers_to_clear(step: Step, plan: Plan, hurdle: Hurdle) -> bool:
    """A direct call is its caller's yes, as no model chose it. A host needs a lasting grant."""
    is_direct = step.conversation.kind == "service" and hurdle.kind in ("approval", "once")
    return is_direct and step.input.actor.principal in approvers_of(step, plan)


def approvers_of(step: Step, plan: Plan) -> list[str]:
    bot = step.setup.bots[step.conversation.bot]
    rule = approval_rule(bot, plan.tool.names, plan.classes)
    return approvers(rule, bot, step.setup.default.owners, step.input.actor.principal)


def _always_approved(step: Step, plan: Plan) -> bool:
    bot, requester = step.conversation.bot, step.input.actor.principal
    grant = step.tx.grants.first(bot=bot, principal=requester, tool=plan.tool.id, host=plan.host)
    # A grant goes no further than whoever gave it could approve now.
    return plan.permission != "pay" and grant is not None and grant.granted_by in approvers_of(step, plan)
