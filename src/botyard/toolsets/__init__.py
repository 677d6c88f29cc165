"""The built-in tools."""

from botyard.tools import Toolset
from botyard.toolsets import (
    bot,
    files,
    graphs,
    harness,
    knowledge,
    machines,
    manager,
    memory,
    messages,
    misc,
    python,
    requesting,
    search,
    skills,
    system,
    tasks,
    trigger,
    watching,
    web,
    work,
    workspace,
    workspace_ext,
    workspaces,
)

_TOOLSETS = {
    "system": Toolset([*system.toolset, *manager.toolset]),
    "misc": misc.toolset,
    "web": web.toolset,
    "bot": Toolset([*bot.toolset, *machines.coding]),
    "files": files.toolset,
    "memory": memory.toolset,
    "skills": skills.toolset,
    "search": Toolset([*search.toolset, knowledge.search_collections, *requesting.toolset]),
    "work": Toolset([*work.toolset, *graphs.toolset, *python.toolset, *machines.actions]),
    "workspace": workspace.toolset,
    "workspace_ext": Toolset([*workspace_ext.toolset, *watching.parking, *trigger.parking, *graphs.parking]),
    "workspaces": workspaces.toolset,
    "trigger": trigger.toolset,
    "harness": harness.toolset,
    "messages": messages.toolset,
    "tasks": tasks.toolset,
}
BUILT_IN = {toolset_id: toolset.named(toolset_id) for toolset_id, toolset in _TOOLSETS.items()}
