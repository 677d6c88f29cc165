"""The contract for tools."""

from botyard.tools.context import Scope, ToolContext, ToolError
from botyard.tools.signature import Arguments
from botyard.tools.tool import Tool, tool
from botyard.tools.toolset import (
    AnyTool,
    Catalog,
    Toolset,
    UnknownTool,
    all_tools,
    find_tool,
    load_python_toolset,
)

__all__ = [
    "AnyTool",
    "Arguments",
    "Catalog",
    "Scope",
    "Tool",
    "ToolContext",
    "ToolError",
    "Toolset",
    "UnknownTool",
    "all_tools",
    "find_tool",
    "load_python_toolset",
    "tool",
]
