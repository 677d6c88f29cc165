"""The built-in tools."""

from botyard.tools import Catalog
from botyard.toolsets import bot, files, misc, system, web, work, workspace_ext

_TOOLSETS = {
    "system": system.toolset,
    "misc": misc.toolset,
    "web": web.toolset,
    "bot": bot.toolset,
    "files": files.toolset,
    "work": work.toolset,
    "workspace_ext": workspace_ext.toolset,
}
BUILT_IN: Catalog = {toolset_id: toolset.named(toolset_id) for toolset_id, toolset in _TOOLSETS.items()}
