"""The built-in tools."""

from botyard.tools import Catalog, Toolset
from botyard.toolsets import browser, files, misc, system, web, work, workspace_ext

_TOOLSETS = {
    "system": system.toolset,
    "misc": misc.toolset,
    "web": web.toolset,
    "bot": Toolset([*browser.toolset]),
    "files": files.toolset,
    "work": work.toolset,
    "workspace_ext": workspace_ext.toolset,
}
BUILT_IN: Catalog = {toolset_id: toolset.named(toolset_id) for toolset_id, toolset in _TOOLSETS.items()}
