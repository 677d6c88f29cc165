"""Starting the toolsets that have to be started."""

from collections.abc import Callable

from botyard.common.extras import import_extra
from botyard.runtime.facilities import Facilities
from botyard.tools import Listing, Mount


async def serve(mount: Mount, facilities: Facilities, publish: Callable[[Listing], None]) -> None:
    kind = "mcp" if mount.entry.mcp else "wasm"
    module = await import_extra(f"botyard.toolsets.{kind}.serving", kind)
    await module.serve(mount, facilities, publish)
