"""A component's exported functions as tools."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec

from botyard.common.errors import BotyardError
from botyard.common.extras import MissingExtra
from botyard.common.names import suggest
from botyard.common.threads import in_thread
from botyard.definitions.wasm import FunctionNotes
from botyard.runtime.contexts import CallContext
from botyard.runtime.facilities import Facilities
from botyard.tools import AnyTool, Arguments, Listing, Mount
from botyard.tools.signature import SchemaSignature
from botyard.toolsets.served import served_tool
from botyard.toolsets.wasm.cache import Cache, Function
from botyard.toolsets.wasm.calling import Mounted, confined_folder
from botyard.toolsets.wasm.host import Host

# What toolchains export for their own use.
_NOT_TOOLS = re.compile(r"wasi:.*|exports")


async def serve(mount: Mount, facilities: Facilities, publish: Callable[[Listing], None]) -> None:
    spec = mount.entry.wasm
    assert spec
    if not find_spec("wasmtime"):
        raise MissingExtra("wasm")
    try:
        await in_thread(lambda: confined_folder(facilities, mount.grants))
        component = await facilities.get(Cache).load(mount.toolset, spec)
        publish(Listing(_tools(Mounted(mount, spec, component))))
    except (BotyardError, OSError, ValueError) as error:
        raise BotyardError(f"{spec.file or spec.image} cannot be loaded: {error}") from None
    await asyncio.Future()


def _tools(mounted: Mounted) -> list[AnyTool]:
    functions = _by_tool_name(mounted.component.functions)
    if not functions:
        raise BotyardError("it exports no function that takes and gives only plain values")
    notes = {name.replace("-", "_"): each for name, each in mounted.spec.functions.items()}
    if unknown := next((name for name in notes if name not in functions), None):
        raise BotyardError(f"`functions` names '{unknown}', which it lacks. {suggest(unknown, functions)}")
    return [_tool(mounted, name, each, notes.get(name, FunctionNotes())) for name, each in functions.items()]


def _by_tool_name(exported: list[Function]) -> dict[str, Function]:
    """Functions that share a name have their interface's put in front."""
    functions = [each for each in exported if not (each.interface and _NOT_TOOLS.fullmatch(each.path[0]))]
    uses = Counter(each.path[-1] for each in functions)
    named: dict[str, Function] = {}
    for each in functions:
        name = f"{each.interface}-{each.path[-1]}" if uses[each.path[-1]] > 1 else each.path[-1]
        name = name.lstrip("-").replace("-", "_")
        if named.setdefault(name, each) is not each:
            raise BotyardError(f"two of its functions would both be the tool '{name}'")
    return named


def _tool(mounted: Mounted, name: str, function: Function, notes: FunctionNotes) -> AnyTool:
    reaches_out = mounted.can_edit or mounted.can_connect
    permission = notes.permission or ("write" if reaches_out or mounted.can_store else "read")
    description = notes.description.strip() or function.docs.strip()

    async def run(context: CallContext, arguments: Arguments) -> str | None:
        # As it is bound, since the yard's `money` may make it a payment.
        may_pay = context.toolbox.reachable[tool.id].tool.permission == "pay"
        return await mounted.call(function, arguments, Host(context, permission == "read", may_pay))

    tool = served_tool(
        mounted.mount,
        run,
        SchemaSignature(function.schema),
        name=name,
        description=description or f"The function {name} of {mounted.mount.toolset}.",
        permission=permission,
        timeout_s=mounted.spec.timeout_s,
    )
    contained = notes.permission is None and mounted.can_store and not reaches_out
    sees_outside = mounted.can_connect or bool(mounted.mount.grants.folder)
    return replace(tool, contained=contained, outside_content=sees_outside)
