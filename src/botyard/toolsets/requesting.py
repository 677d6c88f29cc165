"""Adding a catalog tool to a conversation."""

from botyard.common.words import Pick
from botyard.policy.reach import reach_of
from botyard.policy.toolbox import Requestable
from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.tools import Arguments, ToolError, Toolset, find_tool
from botyard.toolsets.parameters import Text

toolset = Toolset()


def _what_it_reaches(context: CallContext, arguments: Arguments) -> str | None:
    wanted = _wanted(context, arguments["tool_id"])
    tool, reach = wanted.bound.tool, reach_of(wanted.bound, context.scope, context.setup.catalog)
    if wanted.adding == "allow" and not (wanted.bound.binding.folder or reach.contact):
        return None
    verb = "read" if set(tool.classes().values()) == {"read"} else "read and change"
    sentences = [
        f"This adds `{tool.id}` to the conversation.",
        reach.thing and f"It can {verb} {reach.thing}.",
        reach.contact and f"It can contact {reach.contact}.",
    ]
    return " ".join(filter(None, sentences))


@toolset.tool(contained=True, asks=_what_it_reaches)
def request_tool(context: AtomicContext, tool_id: str, reason: Text) -> str:
    """Ask to add a requestable tool to this conversation.

    Args:
        reason: Shown to the person who decides.
    """
    step, wanted = context.step, _wanted(context, tool_id)
    pick = Pick(wanted.toolset, wanted.bound.tool.id, requested=True)
    step.tx.conversations.update(step.conversation, picks=(*step.conversation.picks, pick))
    step.tx.emit("tool.added", step.conversation, tool=pick.tool)
    return f"You now have {wanted.bound.name}."


def _wanted(context: CallContext, name: str) -> Requestable:
    toolbox = context.toolbox
    tools = [each.bound.tool for each in toolbox.requestable.values()]
    tool = find_tool(name, [*tools, *(each.tool for each in toolbox.reachable.values())])
    if tool.id in toolbox.reachable:
        how = "Call it" if tool.id in toolbox.offered else "Use call_tool"
        raise ToolError(f"You have {tool.id} already. {how}.")
    return toolbox.requestable[tool.id]
