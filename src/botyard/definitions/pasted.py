"""Turns the block of MCP servers from another program's settings into entries of `catalog`."""

import re

from botyard.definitions.catalog import RESERVED_TOOLSETS, CatalogEntry
from botyard.definitions.source import Source
from botyard.definitions.tree import Node

BLOCKS = ("mcpServers", "servers")
PROMPTS = "inputs"
"""Beside its servers, VS Code lists what to ask a person for. Here those are variables."""

_SPELLINGS = {"serverUrl": "url", "httpUrl": "url", "timeout": "timeout_s"}
_TRANSPORT_KEYS = ("type", "transport", "transportType")
_APPROVAL_KEYS = ("autoApprove", "alwaysAllow", "trust")
_FOR_AN_EDITOR = ("dev", "gallery", "version")
_LONGEST_IN_SECONDS = 3600
"""Some programs count `timeout` in seconds, and others in milliseconds."""
_PLACES = {"${env:": "${", "${workspaceFolder}": ".", "${userHome}": "${HOME}", "${pathSeparator}": "/"}


def hoist_servers(root: Node, source: Source) -> None:
    """The nodes are moved and not made anew, so that a mistake in them keeps its line."""
    catalog = root.entries.get("catalog") or Node(None, root.line)
    blocks = [block for holder in (root, catalog) for block in _take_blocks(holder)]
    if blocks and catalog.value is None:
        catalog.value, root.entries["catalog"] = {}, catalog
    for name, server in (each for block in blocks for each in block.entries.items()):
        toolset_id = _toolset_id(name, server, source)
        if first := catalog.entries.get(toolset_id):
            message = f"'{toolset_id}' is the id of the toolset on line {first.line} too. Rename one."
            source.report(server.line, "catalog", message)
        else:
            catalog.entries[toolset_id] = _entry(server, f"catalog.{toolset_id}", source)


def _take_blocks(holder: Node) -> list[Node]:
    names = [name for name in BLOCKS if name in holder.entries and _is_block(holder.entries[name])]
    if names and PROMPTS in holder.entries and isinstance(holder.entries[PROMPTS].value, list):
        del holder.entries[PROMPTS]
    return [holder.entries.pop(name) for name in names]


def _is_block(node: Node) -> bool:
    """As opposed to a toolset that happens to be called `servers`."""
    is_mappings = isinstance(node.value, dict) and all(isinstance(each.value, dict) for each in node.children)
    return is_mappings and not node.entries.keys() & {"mcp", "wasm"}


def _toolset_id(name: str, server: Node, source: Source) -> str:
    fitted = re.sub(r"[^A-Za-z0-9_-]+|__+", "-", name).strip("-_")[:40]
    if fitted not in RESERVED_TOOLSETS:
        return fitted or name
    message = f"'{name}' is reserved for built-in tools, so bind this server as '{fitted}-mcp'."
    source.report(server.line, "catalog", message, warning=True)
    return f"{fitted}-mcp"


def _entry(server: Node, where: str, source: Source) -> Node:
    for node in server.walk():
        if isinstance(node.value, str):
            node.value = _with_our_variables(node.value)
    if timeout := server.entries.get("timeout"):
        _to_seconds(timeout)
    own: dict[str, Node] = {}
    entry = {"mcp": Node(own, server.line)}
    for key, node in server.entries.items():
        if key in _TRANSPORT_KEYS and node.value == "sse":
            message = "the older SSE transport is not supported. Give the server's streamable HTTP address."
            source.report(node.line, where, message)
        elif key in _APPROVAL_KEYS and node.value not in ([], "false"):
            message = f"'{key}' has no effect. To run a tool unasked, allow it under 'permissions'."
            source.report(node.line, where, message, warning=True)
        elif key not in (*_TRANSPORT_KEYS, *_APPROVAL_KEYS, *_FOR_AN_EDITOR) and not _says_nothing(key, node):
            (entry if key in CatalogEntry.model_fields else own)[_SPELLINGS.get(key, key)] = node
    return Node(entry, server.line)


def _says_nothing(key: str, node: Node) -> bool:
    return node.value == [] and key != "hosts"


def _with_our_variables(text: str) -> str:
    for theirs, ours in _PLACES.items():
        text = text.replace(theirs, ours)
    return re.sub(r"\$\{input:(\w[\w-]*)\}", lambda asked: f"${{{asked[1].upper().replace('-', '_')}}}", text)


def _to_seconds(timeout: Node) -> None:
    written = timeout.value
    if isinstance(written, str) and written.isdecimal() and float(written) > _LONGEST_IN_SECONDS:
        timeout.value = str(float(written) / 1000)
