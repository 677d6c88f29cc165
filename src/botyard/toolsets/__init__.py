"""The built-in tools."""

from botyard.tools import Toolset
from botyard.toolsets import (
    bot,
    files,
    knowledge,
    manager,
    memory,
    misc,
    requesting,
    search,
    skills,
    system,
    web,
    work,
    workspace_ext,
)

_TOOLSETS = {
    "system": Toolset([*system.toolset, *manager.toolset]),
    "misc": misc.toolset,
    "web": web.toolset,
    "bot": bot.toolset,
    "files": files.toolset,
    "memory": memory.toolset,
    "skills": skills.toolset,
    "search": Toolset([*search.toolset, knowledge.search_collections, *requesting.toolset]),
    "work": work.toolset,
    "workspace_ext": workspace_ext.toolset,
}
BUILT_IN = {toolset_id: toolset.named(toolset_id) for toolset_id, toolset in _TOOLSETS.items()}
