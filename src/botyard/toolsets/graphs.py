"""Running graphs."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from botyard.agent.prompt import graph_list
from botyard.definitions.graphs import GraphSpec
from botyard.runtime.contexts import AtomicContext
from botyard.runtime.graphs.inline import FORMAT, read_inline
from botyard.runtime.graphs.starting import saved, start
from botyard.runtime.graphs.tools import reachable
from botyard.runtime.step import PARKED, Outcome
from botyard.tools import ToolError, Toolset
from botyard.toolsets.parameters import Text

MOST_TASKS = 10

toolset = Toolset()
parking = Toolset()


class Task(BaseModel):
    model_config = ConfigDict(extra="forbid")

    prompt: Text
    tools: list[str] | None = None


@toolset.tool(permission="read")
def delegate(
    context: AtomicContext, tasks: Annotated[list[Task], Field(min_length=1, max_length=MOST_TASKS)]
) -> Outcome:
    """Have copies of you do tasks side by side, and get their results. They do not see this conversation.

    Args:
        tasks: `tools` names those of yours that a task may use. Default: all.
    """
    names = [f"task_{number}" for number in range(1, len(tasks) + 1)]
    nodes: dict[str, Any] = {"tasks": {"fan_out": names, "at_once": MOST_TASKS, "keep_going": True}}
    for index, task in enumerate(tasks):
        tools = task.tools and [reachable(context.toolbox, name).id for name in task.tools]
        nodes[names[index]] = {"prompt": f"{{{{ prompts[{index}] }}}}", "tools": tools}
    nodes["results"] = {"fan_in": "tasks"}
    graph = GraphSpec.model_validate({"inputs": {"prompts": {}}, "nodes": nodes})
    prompts = [task.prompt for task in tasks]
    start(context.step, context.call, "delegated tasks", graph, {"prompts": prompts}, confined=True)
    return PARKED


@toolset.tool(permission="read")
def invoke_workflow(
    context: AtomicContext,
    id: str | None = None,
    yaml: str | None = None,
    input: dict[str, Any] | None = None,
) -> Outcome:
    """Run a saved graph by id, or your own as yaml. With neither, see the graphs and the format."""
    bot = context.scope.bot
    if id and yaml:
        raise ToolError("Give id or yaml, not both.")
    if id:
        name, graph = id, saved(bot, id)
    elif yaml:
        name, graph = "an inline graph", read_inline(yaml, bot, context.toolbox)
    else:
        return Outcome(f"{graph_list(bot)}\n\nThe format of yaml:\n{FORMAT}")
    start(context.step, context.call, name, graph, input or {}, confined=True)
    return PARKED


@parking.tool(permission="read")
def invoke_graph(context: AtomicContext, id: str, input: dict[str, Any] | None = None) -> Outcome:
    """Run a saved graph in this workspace, and get its output. Its agents have their own tools."""
    start(context.step, context.call, id, saved(context.scope.bot, id), input or {}, confined=False)
    return PARKED
