"""The `files` toolset: each operation as a tool on a virtual folder and, given a grant, on a real one."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from operator import itemgetter
from typing import Any

from botyard.common.words import PermissionClass
from botyard.definitions.agents import Binding
from botyard.runtime.contexts import CallContext
from botyard.tools import AnyTool, Arguments, Toolset, tool
from botyard.tools.signature import FunctionSignature
from botyard.toolsets.files import contents, operations, real, virtual

Operation = Callable[..., str]

LONGEST_READ_S = 120


def _file_tool(operation: Operation, permission: PermissionClass, effect: str = "") -> AnyTool:
    """`effect` is what an approver is told that a change will do."""
    reads = permission == "read"

    def bound_as(own: AnyTool, binding: Binding) -> AnyTool:
        if not binding.folder:
            return own
        own = _on_a_real_folder(own)
        if reads:
            return replace(own, function=_through(real.look, operation), outside_content=True)
        if binding.access == "read_only":
            why = f"the folder {binding.folder} is read_only. Set `access` to let it be changed"
            return replace(own, withheld=lambda scope: why)
        remark = (
            f"It will {effect}. `/undo` takes that back." if binding.access == "ask_before_edit" else None
        )

        async def starts_from(context: CallContext, arguments: Arguments) -> str:
            return await real.present_state(operation, context, arguments["path"])

        return replace(
            own,
            function=(function := _through(real.change, operation)),
            signature=FunctionSignature(function),
            starts_from=starts_from,
            asks=lambda context, arguments: remark,
        )

    runner: Callable[..., Any] = virtual.look if reads else virtual.change
    made = tool(_through(runner, operation), permission=permission, contained=True, bound_as=bound_as)
    return made if reads else replace(made, lasting=itemgetter("shared"))


def _contents_tool(function: Callable[..., Any]) -> AnyTool:
    def bound_as(own: AnyTool, binding: Binding) -> AnyTool:
        return replace(_on_a_real_folder(own), outside_content=True) if binding.folder else own

    return tool(function, permission="read", contained=True, bound_as=bound_as, timeout_s=LONGEST_READ_S)


def _on_a_real_folder(own: AnyTool) -> AnyTool:
    """It has no audiences, so guests see it only if the bot's file says that they may."""
    return replace(own, contained=False, guests={"": False}, lasting=lambda arguments: False)


def _through(runner: Callable[..., Any], operation: Operation) -> Any:
    """The operation as a runner calls it, with the runner's context and options among its parameters."""
    _files, *own = inspect.signature(operation).parameters.values()
    _operation, context, _path, *options, _rest = inspect.signature(runner).parameters.values()
    parameters = [context, *own, *options]
    function: Any = wraps(operation)(partial(runner, operation))
    function.__signature__ = inspect.Signature(parameters)
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    return function


toolset = Toolset(
    [
        _contents_tool(contents.read_file),
        _file_tool(operations.write_file, "write", "make `content` the whole of that file"),
        _file_tool(operations.edit_file, "write", "replace `old` with `new` in that file"),
        _file_tool(operations.list_files, "read"),
        _file_tool(operations.search_files, "read"),
        _file_tool(operations.delete_file, "delete", "delete that file"),
        _contents_tool(contents.send_file),
    ]
)
