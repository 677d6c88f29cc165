"""Which of its tools an agent keeps when it may have no more than another."""

from collections.abc import Iterator

from botyard.common.hosts import host_matches
from botyard.definitions.agents import Binding
from botyard.policy.binding import Bound
from botyard.policy.policies import policies_on
from botyard.policy.toolbox import Toolbox
from botyard.policy.verdicts import payment_verdict, strictest, verdicts
from botyard.tools import Scope

_OUTLASTING = ("bot__schedule", "workspaces__start_session")
"""These set up later runs, whose bindings and permissions nothing compares with the lender's."""
_NAMING = {"id", "tools", "aliases", "priority"}
_UNLISTED_IS_ANY_HOST = ("web", "bot")


def lent(lender: Scope, has: Toolbox, borrower: Scope, wants: Toolbox) -> Iterator[str]:
    """The tools that both have, but for any with which the borrower could do more."""
    guarded = _is_forwarding_guarded(lender, has)
    for tool_id, own in wants.reachable.items():
        skips_a_guard = guarded and tool_id in wants.offered and tool_id not in has.offered
        if (theirs := has.reachable.get(tool_id)) and (
            lender.agent_id == borrower.agent_id
            or (
                tool_id not in _OUTLASTING
                and not skips_a_guard
                and _reaches_no_further(own, theirs)
                and _is_held_as_strictly(own, borrower, theirs, lender)
            )
        ):
            yield tool_id


def _is_forwarding_guarded(scope: Scope, toolbox: Toolbox) -> bool:
    """Whether `call_tool` itself asks or is under a policy."""
    return any(
        strictest(verdicts(tool, scope)) != "allow" or policies_on(tool, tool.classes().items(), scope)
        for tool in (each.tool for each in toolbox.offered.values() if each.tool.forwards)
    )


def _reaches_no_further(own: Bound, theirs: Bound) -> bool:
    mine, other = own.binding, theirs.binding
    narrower = set(_NAMING)
    if own.tool.toolset in _UNLISTED_IS_ANY_HOST and _has_no_more_hosts(mine, other):
        narrower |= {"hosts", "ask_first"}
    if mine.access == "read_only":
        narrower.add("access")
    return mine.model_dump(exclude=narrower) == other.model_dump(exclude=narrower)


def _has_no_more_hosts(mine: Binding, other: Binding) -> bool:
    def is_covered(host: str) -> bool:
        # Naming a host exactly also opens a private one, which a wildcard does not.
        listed = ["*"] if other.hosts is None else other.hosts
        return host in listed or (host.startswith("*.") and host_matches(host, listed))

    return mine.ask_first >= other.ask_first and all(map(is_covered, mine.hosts or ["*"]))


def _is_held_as_strictly(own: Bound, borrower: Scope, theirs: Bound, lender: Scope) -> bool:
    mine, other = verdicts(own.tool, borrower), verdicts(theirs.tool, lender)
    actions = list(own.tool.classes().items())
    if any(permission != "read" for _, permission in actions):  # Its host may make a call a payment.
        mine, other = [*mine, payment_verdict(borrower)], [*other, payment_verdict(lender)]
        actions += [(action, "pay") for action, _ in actions]
    if any(strictest(pair) != pair[0] for pair in zip(mine, other, strict=True)):
        return False
    for action in actions:
        own_policies = [policy for _, policy in policies_on(own.tool, [action], borrower)]
        if any(policy not in own_policies for _, policy in policies_on(theirs.tool, [action], lender)):
            return False
    return True
