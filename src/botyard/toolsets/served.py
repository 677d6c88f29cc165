"""Starting the toolsets that have to be started."""

from collections.abc import Callable

from botyard.common.extras import import_extra
from botyard.common.words import PermissionClass
from botyard.runtime.facilities import Facilities
from botyard.tools import AnyTool, Listing, Mount, Tool
from botyard.tools.catalog import MCP_PREFIX
from botyard.tools.signature import Signature


async def serve(mount: Mount, facilities: Facilities, publish: Callable[[Listing], None]) -> None:
    kind = "mcp" if mount.entry.mcp else "wasm"
    module = await import_extra(f"botyard.toolsets.{kind}.serving", kind)
    await module.serve(mount, facilities, publish)


def served_tool(
    mount: Mount,
    function: Callable[..., object],
    signature: Signature,
    *,
    name: str,
    description: str,
    permission: PermissionClass,
    timeout_s: float = 60,
    fault: str | None = None,
) -> AnyTool:
    """`fault` is why it cannot be used."""
    folder = mount.grants.folder
    must_ask = folder is not None and mount.grants.access == "ask_before_edit" and permission != "read"
    return Tool(
        function,
        signature,
        name=name,
        description=description,
        toolset=mount.toolset,
        prefix=MCP_PREFIX if mount.entry.mcp else "",
        permission=permission,
        timeout_s=timeout_s,
        asks=lambda context, arguments: f"It may change files in {folder}." if must_ask else None,
        guests={"": False} if folder else {},  # As with the file tools: a real folder has no audiences.
        outside_content=True,
        withheld=lambda scope: fault,
    )
