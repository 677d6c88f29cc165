"""Chat bots that you can give to a team."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from botyard.common.errors import BotyardError
    from botyard.tools import Image, ToolContext, ToolError, ToolResult, Toolset, tool
    from botyard.yard import Yard

__all__ = ["BotyardError", "Image", "ToolContext", "ToolError", "ToolResult", "Toolset", "Yard", "tool"]

_HOMES = {"Yard": "botyard.yard", "BotyardError": "botyard.common.errors"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `botyard --help` does not wait for the whole runtime."""
    if name not in __all__:
        raise AttributeError(f"module 'botyard' has no attribute '{name}'")
    return getattr(import_module(_HOMES.get(name, "botyard.tools")), name)
