"""The tool service as an MCP server. It needs the mcp extra, so import it with `import_extra`."""

import asyncio
import json
from importlib.metadata import version
from typing import Any

import mcp_types as mcp
from mcp import MCPError
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from botyard.common.errors import BotyardError
from botyard.service.errors import as_service_error
from botyard.service.tools import ToolService
from botyard.tools import AnyTool

LOOK_AGAIN_S = 2
"""A change to the files is not an event."""


class ToolServer:
    """For one client."""

    def __init__(self, service: ToolService) -> None:
        self._service = service
        self._listeners = InMemorySubscriptionBus()
        self._older_client: ServerSession | None = None
        """One that is told of changes without asking to be."""

    async def run(self, reading: Any, writing: Any) -> None:
        server: Server[Any] = Server(
            "botyard",
            version=version("botyard"),
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._listeners),
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        announcing = asyncio.create_task(self._announce_changes(await self._offered()))
        try:
            await server.run(reading, writing, options)
        finally:
            announcing.cancel()

    async def _list(self, context: Any, params: mcp.PaginatedRequestParams | None) -> mcp.ListToolsResult:
        if context.session.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._older_client = context.session
        try:
            return mcp.ListToolsResult(tools=[_described(tool) for tool in await self._service.list()])
        except BotyardError as error:
            failure = as_service_error(error)
            raise MCPError(mcp.INVALID_REQUEST, str(failure), failure.as_json()) from None

    async def _call(self, context: Any, params: mcp.CallToolRequestParams) -> mcp.CallToolResult:
        try:
            result = await self._service.call(params.name, params.arguments or {})
        except BotyardError as error:
            failure = as_service_error(error).as_json()
            return _result(json.dumps(failure, ensure_ascii=False), failure, is_error=True)
        return _result(result.text, {"result": result.value})

    async def _offered(self) -> list[str]:
        try:
            return [tool.id for tool in await self._service.list()]
        except BotyardError:
            return []

    async def _announce_changes(self, known: list[str]) -> None:
        while True:
            await asyncio.sleep(LOOK_AGAIN_S)
            if (offered := await self._offered()) != known:
                known = offered
                await self._listeners.publish(ToolsListChanged())
                if self._older_client:
                    await self._older_client.send_tool_list_changed()


async def serve_stdio(service: ToolService) -> None:
    """Until the client closes stdin. Meanwhile the SDK sends all other output to stderr."""
    async with stdio_server() as streams:
        await ToolServer(service).run(*streams)


def _described(tool: AnyTool) -> mcp.Tool:
    classes = set(tool.classes().values())
    hints = mcp.ToolAnnotations(
        read_only_hint=classes == {"read"}, destructive_hint=not classes.isdisjoint({"delete", "pay"})
    )
    return mcp.Tool(
        name=tool.id, description=tool.description, input_schema=tool.signature.schema, annotations=hints
    )


def _result(text: str, structured: dict[str, Any], *, is_error: bool = False) -> mcp.CallToolResult:
    content: list[mcp.ContentBlock] = [mcp.TextContent(type="text", text=text)]
    return mcp.CallToolResult(content=content, structured_content=structured, is_error=is_error)
