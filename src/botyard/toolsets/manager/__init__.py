"""The manager tools, which are part of `system`.

An owner's every request carries their schemas, so these are terse. Errors and `resource_get` teach the rest.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from botyard.common.words import PermissionClass, Role
from botyard.resources import KINDS, Target
from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.tools import AnyTool, Arguments, Scope, Toolset
from botyard.tools.tool import ToolOptions

Fields = dict[str, Any]

toolset = Toolset()


def _for_owners(scope: Scope) -> str | None:
    return None if scope.role is Role.OWNER else "only an owner has the manager tools"


def _target(context: CallContext, kind: str, name: str = "", bot: str = "") -> Target:
    return Target(context.principal, bot or context.bot, kind, name)


def _asks(kind: str, context: CallContext, arguments: Arguments) -> str | None:
    """Also refuses what it can, before an approver is troubled or a secret is posted to one."""
    target = _target(context, arguments.get("kind", kind), arguments["name"], arguments.get("bot", ""))
    context.facilities.resources.vet(target, arguments.get("fields"))
    return None if context.conversation.direct else "In a room, a change to a bot always needs approval."


def manager_tool(
    permission: PermissionClass, home: Toolset = toolset, kind: str = "toolset"
) -> Callable[[Callable[..., Any]], AnyTool]:
    """`kind` is what a call is about when it names none."""
    options: ToolOptions = {"permission": permission, "withheld": _for_owners}
    if permission != "read":
        options |= {"asks": partial(_asks, kind), "lasting": lambda _: True}

    def add(function: Callable[..., Any]) -> AnyTool:
        made = home.add(function, **options)
        schema = made.signature.schema
        del schema["additionalProperties"]
        for each in schema["properties"].values():
            each.pop("default", None)
        return made

    return add


@manager_tool("read")
def resource_list(context: AtomicContext, kind: str = "", category: str = "", bot: str = "") -> Any:
    """List this bot's setup. No kind: the kinds."""
    if not kind:
        return list(KINDS)
    return context.facilities.resources.list(context.step.tx, _target(context, kind, bot=bot), category)


@manager_tool("read")
def resource_get(context: AtomicContext, kind: str, name: str = "", bot: str = "") -> Fields:
    """No name: the kind's fields."""
    resources, target = context.facilities.resources, _target(context, kind, name, bot)
    return resources.get(context.step.tx, target) if name else resources.explain(target)


@manager_tool("write")
def resource_create(context: AtomicContext, kind: str, name: str, fields: Fields = {}, bot: str = "") -> str:  # noqa: B006
    """Add one."""
    return context.facilities.resources.create(context.step.tx, _target(context, kind, name, bot), fields)


@manager_tool("write")
def resource_update(context: AtomicContext, kind: str, name: str, fields: Fields, bot: str = "") -> str:
    """Merge fields; null removes."""
    return context.facilities.resources.update(context.step.tx, _target(context, kind, name, bot), fields)


@manager_tool("delete")
def resource_delete(context: AtomicContext, kind: str, name: str, bot: str = "") -> str:
    """Delete one."""
    return context.facilities.resources.delete(context.step.tx, _target(context, kind, name, bot))


@manager_tool("read")
def toolset_list(context: AtomicContext) -> Any:
    """List named toolsets."""
    return resource_list(context, "toolset")


@manager_tool("read")
def toolset_get(context: AtomicContext, name: str, version: int = 0) -> Fields:
    """Read one."""
    return context.facilities.resources.get(context.step.tx, _target(context, "toolset", name), version)


@manager_tool("write")
def toolset_create(context: AtomicContext, name: str, fields: Fields) -> Any:
    """fields: {tools: [ids]}."""
    return resource_create(context, "toolset", name, fields)


@manager_tool("write")
def toolset_update(context: AtomicContext, name: str, fields: Fields) -> Any:
    """Merge fields."""
    return resource_update(context, "toolset", name, fields)


@manager_tool("delete")
def toolset_delete(context: AtomicContext, name: str) -> Any:
    """Delete one."""
    return resource_delete(context, "toolset", name)
