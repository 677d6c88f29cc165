"""Whether a call runs, asks first or is refused."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar, get_args

from botyard.common.words import PermissionClass, Posture, Role, Verdict
from botyard.tools import AnyTool, Arguments, Scope

T = TypeVar("T")

TASK_COMPLETE = "work__task_complete"
LOAD_TOOLS = "search__load_tools"

_POSTURES: dict[Posture, dict[PermissionClass, Verdict]] = {
    "read_only": {"read": "allow", "write": "deny", "send": "deny", "delete": "deny", "pay": "deny"},
    "careful": {"read": "allow", "write": "ask", "send": "ask", "delete": "ask", "pay": "ask"},
    "guarded": {"read": "allow", "write": "ask", "send": "ask", "delete": "ask", "pay": "ask"},
    "trusted": {"read": "allow", "write": "allow", "send": "allow", "delete": "allow", "pay": "ask"},
}
_ALLOW_CONTAINED: set[Posture] = {"guarded", "trusted"}


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=get_args(Verdict).index)


def gravest(classes: Iterable[PermissionClass]) -> PermissionClass:
    return max(classes, key=get_args(PermissionClass).index)


def most_specific(
    entries: Mapping[str, T], names: Sequence[str], action: str, permission: PermissionClass
) -> T | None:
    """The entry for `tool.action`, else for the tool, else for the class."""
    by_tool = [name for name in names if name not in get_args(PermissionClass)]
    keys = [*(f"{name}.{action}" for name in names), *by_tool, permission]
    return next((entries[key] for key in keys if key in entries), None)


def verdicts(tool: AnyTool, scope: Scope, arguments: Arguments | None = None) -> list[Verdict]:
    """One for each action in a call or, with no arguments given, in any call."""
    return [
        strictest(_verdict(tool, names, scope, *action) for names in tool.readings)
        for action in tool.classes(arguments).items()
    ]


def payment_verdict(scope: Scope) -> Verdict:
    """For a call that is a payment by its host. Allowing the tool does not allow that."""
    permissions = {**scope.agent.permissions, **scope.run_permissions}
    return _for_role(
        permissions.get("pay") or _POSTURES[scope.agent.posture]["pay"],
        scope,
        scope.bot.guests.permissions.get("pay"),
    )


def _verdict(
    tool: AnyTool, names: Sequence[str], scope: Scope, action: str, permission: PermissionClass
) -> Verdict:
    if tool.id in (TASK_COMPLETE, LOAD_TOOLS):
        return "allow"  # Or else a task could hold its parent for ever, and a schema stay out of sight.

    def listed_in(permissions: Mapping[str, Verdict]) -> Verdict | None:
        return most_specific(permissions, names, action, permission)

    agent = scope.agent
    contained = tool.contained and permission != "pay" and agent.posture in _ALLOW_CONTAINED
    by_posture: Verdict = "allow" if contained else _POSTURES[agent.posture][permission]
    verdict = listed_in(scope.run_permissions) or listed_in(agent.permissions) or by_posture
    # Denied and not asked, so that guests cannot fill the approvers' chats with requests.
    open_to_guests = verdict == "allow" and tool.guests.get(action, permission == "read")
    return _for_role(
        verdict, scope, listed_in(scope.bot.guests.permissions) or ("allow" if open_to_guests else None)
    )


def _for_role(verdict: Verdict, scope: Scope, for_guests: Verdict | None) -> Verdict:
    return strictest([verdict, for_guests or "deny"]) if scope.role is Role.GUEST else verdict
