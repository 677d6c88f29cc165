"""Which approval policies a call is under."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from botyard.common.words import PermissionClass, Verdict
from botyard.definitions.policies import Policy, PolicyKind
from botyard.policy.verdicts import LOAD_TOOLS, TASK_COMPLETE
from botyard.tools import AnyTool, Scope


@dataclass(frozen=True)
class Opinion:
    """What one policy makes of a call."""

    verdict: Verdict
    reason: str = ""
    failed: bool = False


def failure(why: str) -> Opinion:
    """A policy that cannot decide has a person asked."""
    return Opinion("ask", why, failed=True)


def policies_on(
    tool: AnyTool,
    actions: Iterable[tuple[str, PermissionClass]],
    scope: Scope,
    via: Iterable[AnyTool] = (),
) -> list[tuple[str, Policy]]:
    """Each policy that matches, once, with its key. The cheapest come first.

    `via` are the tools that forwarded the call.
    """
    if not scope.agent.policies:
        return []
    names = [*tool.names, *tool.other_aliases]
    keys = {*names, *(name for each in via for name in each.names)} - set(get_args(PermissionClass))
    for action, permission in actions:
        keys |= {f"{name}.{action}" for name in names}
        if tool.id not in (TASK_COMPLETE, LOAD_TOOLS):  # No posture holds these up either.
            keys.add(permission)

    found: list[tuple[str, Policy]] = []
    for key in filter(keys.__contains__, scope.agent.policies):
        for policy in scope.agent.policies[key]:
            if all(policy != earlier for _, earlier in found):
                found.append((key, policy))
    return sorted(found, key=lambda each: get_args(PolicyKind).index(each[1].kind))
