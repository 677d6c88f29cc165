"""One mount of an MCP server: its tools, and which process a call goes to."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

import mcp_types as mcp

from botyard.common.errors import BotyardError
from botyard.common.hosts import HostAwaited
from botyard.common.threads import in_thread
from botyard.runtime.contexts import CallContext
from botyard.runtime.facilities import Facilities
from botyard.runtime.folders.edits import undoable
from botyard.runtime.folders.granted import granted_folder
from botyard.runtime.setup import Setup
from botyard.tools import Arguments, Listing, Mount, ToolResult
from botyard.toolsets.mcp.connection import Connection
from botyard.toolsets.mcp.link import Link
from botyard.toolsets.mcp.listing import permission_of, tools_of
from botyard.toolsets.mcp.program import Program
from botyard.toolsets.mcp.remote import Remote
from botyard.toolsets.mcp.results import result_of


async def serve(mount: Mount, facilities: Facilities, publish: Callable[[Listing], None]) -> None:
    await _Server(mount, facilities, publish).run()


class _Server:
    def __init__(self, mount: Mount, facilities: Facilities, publish: Callable[[Listing], None]) -> None:
        assert mount.entry.mcp
        self._mount, self._spec, self._facilities = mount, mount.entry.mcp, facilities
        if self._spec.disabled:
            raise BotyardError("it is disabled")
        way = Remote(mount, self._spec, facilities) if self._spec.url else self._program()

        def on_listed(listed: list[mcp.Tool]) -> None:
            publish(Listing(tools_of(listed, mount, self._spec.timeout_s, self._call)))

        self._link = Link(lambda: Connection(way, on_listed))
        self._awaited: list[str] = []
        self._one_at_a_time = asyncio.Lock()

    async def run(self) -> None:
        await self._link.run()

    def _program(self, editing_under: Setup | None = None) -> Program:
        return Program(
            self._mount, self._spec, self._facilities, editing_under, lambda host: self._awaited.append(host)
        )

    async def _call(self, tool: mcp.Tool, context: CallContext, arguments: Arguments) -> ToolResult:
        if not self._mount.grants.ask_first:
            return result_of(await self._send(tool, context, arguments))
        async with self._one_at_a_time:  # Or we could not tell which call wanted a host.
            self._awaited.clear()
            try:
                result = await self._send(tool, context, arguments)
            except BotyardError:
                if not self._awaited:
                    raise
            if self._awaited:
                raise HostAwaited(self._awaited[0])
        return result_of(result)

    async def _send(self, tool: mcp.Tool, context: CallContext, arguments: Arguments) -> mcp.CallToolResult:
        grants, reads = self._mount.grants, permission_of(tool) == "read"
        if reads or grants.folder is None or grants.access == "read_only":
            return await self._link.call(tool.name, arguments, repeatable=reads)
        # A process that can write lives for one call, so every edit belongs to a call that was decided on.
        program = self._program(editing_under=context.setup)
        folder = await in_thread(lambda: granted_folder(self._facilities, grants))
        async with undoable(context, folder), aclosing(Link(lambda: Connection(program))) as editor:
            return await editor.call(tool.name, arguments, repeatable=False)
