"""`local_agent`: the actions that a machine declares."""

from dataclasses import dataclass, replace
from typing import Any

from botyard.common.names import suggest
from botyard.common.words import PermissionClass
from botyard.runtime.contexts import CallContext
from botyard.runtime.machines import wire
from botyard.runtime.machines.access import usable_links
from botyard.runtime.machines.links import Link
from botyard.runtime.step import Outcome
from botyard.tools import AnyTool, Arguments, ToolError, tool

GRACE_S = 15
"""The machine keeps the time limit, and needs a moment to say so."""


@dataclass(frozen=True)
class _Target:
    link: Link
    name: str
    action: wire.Action

    @property
    def permission(self) -> PermissionClass:
        return "write" if self.action.changes else "read"

    @property
    def label(self) -> str:
        """What an approval holds for, and an "Always" too."""
        return f"{self.link.machine.lower()}/{self.name} ({self.permission})"


def _links(context: CallContext, machine: str) -> list[Link]:
    links = usable_links(context)
    if not (named := [link for link in links if machine in ("", link.machine)]):
        raise ToolError(f"'{machine}' is not connected. {suggest(machine, (each.machine for each in links))}")
    return named


def _target(context: CallContext, action: str, machine: str) -> _Target:
    links = _links(context, machine)
    offering = [link for link in links if action in link.offer.actions]
    if not offering:
        known = (name for link in links for name in link.offer.actions)
        raise ToolError(f"There is no action '{action}'. {suggest(action, [wire.LIST, *known])}")
    if len(offering) > 1:
        raise ToolError(f"Give `machine`: {' and '.join(each.machine for each in offering)} have '{action}'.")
    return _Target(offering[0], action, offering[0].offer.actions[action])


def _as_declared(itself: AnyTool, context: CallContext, given: Arguments) -> AnyTool:
    if given["action"] == wire.LIST:
        _links(context, given["machine"])
        return itself
    target = _target(context, given["action"], given["machine"])
    wire.checked(target.action.parameters, given["arguments"] or {})

    async def label(*_: object) -> list[str]:
        return [target.label]

    limit = target.action.timeout_s + GRACE_S
    declared = replace(itself, actions={target.name: target.permission}, hosts_of=label, timeout_s=limit)
    return declared.as_payment() if itself.permission == "pay" else declared


@tool(actions={wire.LIST: "read", "": "write"}, as_called=_as_declared, outside_content=True)
async def local_agent(
    context: CallContext, action: str, arguments: dict[str, Any] | None = None, machine: str = ""
) -> Any:
    """Run an action that the owner's machine offers. The action `list` shows them, with their parameters."""
    if action == wire.LIST:
        return {link.machine: _listing(link.offer) for link in _links(context, machine)}
    target = _target(context, action, machine)
    if target.label not in context.hosts:
        raise ToolError(f"'{action}' has just been declared differently, so it did not run. Call it again.")
    values = wire.checked(target.action.parameters, arguments or {})
    result = await target.link.ask(wire.Act(principal=context.principal, action=action, arguments=values))
    return Outcome(result.text, is_error=result.is_error)


def _listing(offer: wire.Offer) -> dict[str, Any]:
    actions = {
        name: {
            "description": action.description,
            "changes_the_machine": action.changes,
            "parameters": {
                key: {"type": each.type} | each.model_dump(exclude_defaults=True)
                for key, each in action.parameters.items()
            },
        }
        for name, action in offer.actions.items()
    }
    return {"actions": actions, "directories": offer.directories}
