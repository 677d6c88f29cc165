"""Whether a call runs, asks first or is refused."""

from collections.abc import Iterable, Mapping
from typing import TypeVar, get_args

from botyard.common.words import PermissionClass, Posture, Role, Verdict
from botyard.tools import AnyTool, Arguments, Scope

T = TypeVar("T")

TASK_COMPLETE = "work__task_complete"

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
    entries: Mapping[str, T], tool: AnyTool, action: str, permission: PermissionClass
) -> T | None:
    """The entry for `tool.action`, else for the tool, else for the class."""
    by_tool = [name for name in tool.names if name not in get_args(PermissionClass)]
    keys = [*(f"{name}.{action}" for name in tool.names), *by_tool, permission]
    return next((entries[key] for key in keys if key in entries), None)


def verdicts(tool: AnyTool, scope: Scope, arguments: Arguments | None = None) -> list[Verdict]:
    """One for each action in a call or, with no arguments given, in any call."""
    return [_verdict(tool, scope, *action) for action in tool.classes(arguments).items()]


def _verdict(tool: AnyTool, scope: Scope, action: str, permission: PermissionClass) -> Verdict:
    if tool.id == TASK_COMPLETE:
        return "allow"  # A task that could not be finished would hold its parent for ever.
    agent = scope.agent
    contained = tool.contained and permission != "pay" and agent.posture in _ALLOW_CONTAINED
    by_posture: Verdict = "allow" if contained else _POSTURES[agent.posture][permission]
    verdict = most_specific(agent.permissions, tool, action, permission) or by_posture
    if scope.role is not Role.GUEST:
        return verdict
    if granted := most_specific(scope.bot.guests.permissions, tool, action, permission):
        return strictest([verdict, granted])
    # A guest must not be able to fill the approvers' chats with requests.
    return "allow" if permission == "read" and verdict == "allow" else "deny"
