"""The catalog that a yard's definitions make."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.definitions import BotFile, Definitions, Problem, fingerprint
from botyard.tools import AnyTool, Catalog, Toolset, UnknownTool, all_tools, find_tool
from botyard.toolsets import BUILT_IN, search

_RESERVED_NAMES = """
    ask_user switch_to_agent invoke_agent list_toolset_tools call_tool get_datetime uuid_v4 hash calculate
    inform_user web_search web_fetch http_request schedule message_bot browser read_file write_file edit_file
    list_files search_files delete_file task_complete sleep
""".split()  # noqa: SIM905
"""Any other built-in tool gives its bare name up to a yard's own, so that a new one breaks no bot file."""


def build_catalog(
    definitions: Definitions, load_python: Callable[[str], Toolset], watched: Callable[[str], Path]
) -> tuple[Catalog, list[Problem]]:
    """A toolset that cannot be loaded is left out."""
    homes: dict[str, BotFile] = {}
    for file in definitions.bots.values():
        homes |= {each: file for each in file.spec.catalog if each not in homes and each not in BUILT_IN}
    entries = {toolset_id: file.spec.catalog[toolset_id] for toolset_id, file in homes.items()}

    toolsets, versions, problems = dict(BUILT_IN), {}, []
    if definitions.default:
        toolsets["search"] = search.under(definitions.default.spec.yard.search, toolsets["search"])
    for toolset_id, entry in list(entries.items()):
        try:
            if entry.wasm and entry.wasm.file:
                versions[toolset_id] = fingerprint([watched(entry.wasm.file)])
            if entry.tools is None:
                toolsets[toolset_id] = (
                    load_python(entry.python).named(toolset_id) if entry.python else Toolset()
                )
        except (BotyardError, ValueError) as error:
            at = ("catalog", toolset_id, "wasm" if entry.wasm else "python")
            problems.append(homes[toolset_id].problem(at, str(error)))
            del entries[toolset_id]

    payments = set(definitions.default.spec.yard.money.tools if definitions.default else ())
    catalog = Catalog(_with_names_ceded(toolsets), entries, versions=versions).adapted(
        lambda tool: tool.as_payment() if payments & set(tool.names) else tool
    )

    gathered: dict[str, Toolset] = {}
    for toolset_id, entry in entries.items():
        found: list[AnyTool] = []
        for index, name in enumerate(entry.tools or ()):
            try:
                found += [] if catalog.server_of(name) else [find_tool(name, all_tools(catalog))]
            except UnknownTool as error:
                advice = (
                    " A server's tool needs its full id, such as mcp__SERVER__TOOL." if catalog.served else ""
                )
                problems.append(
                    homes[toolset_id].problem(("catalog", toolset_id, "tools", index), f"{error}{advice}")
                )
        if entry.tools is not None:
            gathered[toolset_id] = Toolset(dict.fromkeys(found))
    return replace(catalog, toolsets={**catalog, **gathered}), problems


def _with_names_ceded(toolsets: dict[str, Toolset]) -> dict[str, Toolset]:
    own = frozenset(
        name for tool in all_tools(toolsets) if tool.toolset not in BUILT_IN for name in tool.names
    )
    return toolsets | {
        each: Toolset(
            tool if tool.name in _RESERVED_NAMES else replace(tool, ceded=tool.ceded | own)
            for tool in toolsets[each]
        )
        for each in BUILT_IN
    }
