"""The contract for tools."""

from botyard.tools.catalog import Catalog, Listing, Mount, all_tools
from botyard.tools.context import Scope, ToolContext, ToolError
from botyard.tools.results import Image, ToolResult
from botyard.tools.signature import Arguments
from botyard.tools.tool import Tool, tool
from botyard.tools.toolset import AnyTool, Toolset, UnknownTool, find_tool, load_python_toolset

__all__ = [
    "AnyTool",
    "Arguments",
    "Catalog",
    "Image",
    "Listing",
    "Mount",
    "Scope",
    "Tool",
    "ToolContext",
    "ToolError",
    "ToolResult",
    "Toolset",
    "UnknownTool",
    "all_tools",
    "find_tool",
    "load_python_toolset",
    "tool",
]
