"""From the tools that a server lists to tools of ours."""

import hashlib
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from functools import partial
from typing import Any

import mcp_types as mcp
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from mcp import Client
from mcp.client import MCPMessage, SendNext

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.common.words import PermissionClass
from botyard.tools import AnyTool, Mount, ToolResult
from botyard.tools.signature import SchemaSignature
from botyard.toolsets.served import served_tool

MOST_PAGES = 200
LONGEST_ID = 64
_FAULT = "botyard/fault"


async def list_tools(client: Client) -> list[mcp.Tool]:
    if client.server_capabilities.tools is None:
        raise BotyardError("it has no tools")
    tools, cursor = [], None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise BotyardError(f"its list of tools goes on for more than {MOST_PAGES} pages")


async def vet_listings(message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
    """Middleware, since the SDK would refuse a whole page for one malformed tool."""
    result = await call_next(message)
    if message.method != "tools/list" or not isinstance(result.get("tools"), list):
        return result
    named = [each for each in result["tools"] if isinstance(each, dict) and isinstance(each.get("name"), str)]
    return result | {"tools": await in_thread(lambda: [_vetted(each) for each in named])}


def _vetted(listed: dict[str, Any]) -> dict[str, Any]:
    hints = listed["annotations"] if isinstance(listed.get("annotations"), dict) else {}
    schema = listed.get("inputSchema") or {}
    fault = _fault_in(schema)
    return {
        "name": listed["name"],
        "description": str(listed.get("description") or listed.get("title") or ""),
        "annotations": {hint: hints.get(hint) is True for hint in ("readOnlyHint", "destructiveHint")},
        "inputSchema": {"type": "object"} | ({} if fault else schema),
        "_meta": {_FAULT: fault},
    }


def _fault_in(schema: Any) -> str | None:
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        return "the server's schema for it does not describe an object"
    try:
        validator_for({"$schema": str(schema.get("$schema"))}, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        return f"the server's schema for it is not valid, at {error.json_path}"
    return None


def permission_of(tool: mcp.Tool) -> PermissionClass:
    hints = tool.annotations or mcp.ToolAnnotations()
    return "delete" if hints.destructive_hint else "read" if hints.read_only_hint else "write"


def tools_of(
    listed: list[mcp.Tool], mount: Mount, timeout_s: float, call: Callable[..., Awaitable[ToolResult]]
) -> list[AnyTool]:
    by_name = {each.name: each for each in listed}
    names = fitted_names(by_name, LONGEST_ID - len(f"{mount.name}__"))
    return [
        served_tool(
            mount,
            partial(call, each),
            SchemaSignature(each.input_schema),
            name=names[each.name],
            description=(each.description or "").strip()
            or f"The tool {names[each.name]} of {mount.toolset}.",
            permission=permission_of(each),
            timeout_s=timeout_s,
            fault=(each.meta or {}).get(_FAULT),
        )
        for each in by_name.values()
    ]


def fitted_names(names: Collection[str], room: int) -> dict[str, str]:
    """A name that fits is kept. One that is too long, or would clash once cleaned, ends in its hash."""
    cleaned = {name: re.sub(r"[^A-Za-z0-9_-]", "_", name).lstrip("_") for name in names}
    uses = Counter(cleaned.values())
    return {
        name: clean
        if 0 < len(clean) <= room and (clean == name or uses[clean] == 1)
        else f"{clean[: room - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("_")
        for name, clean in cleaned.items()
    }
