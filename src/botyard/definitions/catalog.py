"""What a bot file may say about a toolset of its own."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import model_validator

from botyard.definitions.fields import Many, Spec, short_for
from botyard.definitions.grants import Grants
from botyard.definitions.mcp import McpSpec
from botyard.definitions.wasm import WasmSpec

Adding: TypeAlias = Literal["ask", "allow", "never"]

RESERVED_TOOLSETS = frozenset(
    {
        "all",
        "bot",
        "files",
        "harness",
        "mcp",
        "memory",
        "messages",
        "misc",
        "search",
        "skills",
        "system",
        "tasks",
        "trigger",
        "web",
        "work",
        "workspace",
        "workspace_ext",
        "workspaces",
    }
)
_SOURCES = ("python", "tools", "mcp", "wasm")


class AddRule(Spec):
    default: Adding = "ask"
    tools: dict[str, Adding] = {}
    """What differs for a tool."""


class CatalogEntry(Grants):
    description: str = ""
    """One line, by which agents find the toolset."""
    python: str | None = None
    """A Python file, relative to the yard, whose tools make up the toolset."""
    tools: Many[str] | None = None
    """Tools from other toolsets, gathered under one name."""
    mcp: McpSpec | None = None
    """An MCP server."""
    wasm: Annotated[WasmSpec, short_for("file")] | None = None
    """A WebAssembly component, whose exported functions are the tools."""
    add: Annotated[AddRule, short_for("default")] = AddRule()
    """Whether an agent may add these tools to a conversation with `request_tool`."""
    storage: bool = False
    """Gives the tools a private key-value store."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(getattr(self, source) is not None for source in _SOURCES) != 1:
            raise ValueError("needs exactly one of 'python', 'tools', 'mcp' and 'wasm'")
        return self

    @property
    def is_served(self) -> bool:
        """Its tools are known only once something has been started."""
        return self.mcp is not None or self.wasm is not None
