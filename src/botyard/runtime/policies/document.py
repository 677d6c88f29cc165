"""What a policy is told about a call."""

from typing import Any

from pydantic_core import to_jsonable_python

from botyard.runtime.planning import Plan


def document(plan: Plan) -> dict[str, Any]:
    context, tool = plan.context, plan.tool
    return {
        "tool": {"id": tool.id, "name": tool.name, "toolset": tool.toolset},
        # As the tool will get them, or else "500" would slip past a rule about numbers.
        "arguments": to_jsonable_python(plan.arguments, fallback=str, inf_nan_mode="strings"),
        "actions": [action for action in plan.classes if action],
        "class": plan.permission,
        "hosts": list(context.hosts),
        "page": plan.starts_from,
        "principal": context.principal,
        "role": context.role.value,
        "bot": context.bot,
        "agent": context.agent,
        "surface": context.surface.value,
        "channel": context.conversation.channel,
        "room": context.conversation.room,
        "time": _local_time(plan),
    }


def _local_time(plan: Plan) -> dict[str, Any]:
    # In the bot's zone, since people can choose their own.
    now = plan.context.now.astimezone(plan.context.scope.bot.zone)
    return {"iso": now.isoformat(timespec="seconds"), "weekday": f"{now:%A}", "hour": now.hour}
