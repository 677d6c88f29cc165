"""A toolbox as the shell and the console show it: what is offered, and why not the rest."""

from collections.abc import Collection

from botyard.policy.selection import choose
from botyard.policy.toolbox import Toolbox
from botyard.runtime.facilities import Facilities
from botyard.runtime.selection import rank
from botyard.runtime.setup import Setup

_DEFERRED = "deferred: listed by name only, until a message calls for it or load_tools brings it in"


async def deferred_at_first(
    setup: Setup, facilities: Facilities, toolbox: Toolbox, text: str, patience_s: float
) -> set[str]:
    """The tools whose schemas a conversation that began with this text would not be shown."""
    if not (many := toolbox.deferrable):
        return set()
    ranked = await rank(setup, facilities, list(many.values()), text, patience_s)
    return many.keys() - (choose(many, ranked, shown=(), in_use=()) or ())


def offered_rows(toolbox: Toolbox, deferred: Collection[str]) -> list[dict[str, str]]:
    return [
        {
            "id": tool_id,
            "alias": each.alias or "",
            "class": "/".join(dict.fromkeys(each.tool.classes().values())),
            "description": each.tool.summary,
        }
        for tool_id, each in toolbox.offered.items()
        if tool_id not in deferred
    ]


def withheld_rows(toolbox: Toolbox, deferred: Collection[str]) -> list[dict[str, str]]:
    reasons = toolbox.withheld | dict.fromkeys(deferred, _DEFERRED)
    return [{"id": tool_id, "reason": reason} for tool_id, reason in sorted(reasons.items())]
