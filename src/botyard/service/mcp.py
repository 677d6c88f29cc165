"""The tool service as an MCP server. It needs the mcp extra, so import it with `import_extra`."""

import json
from importlib.metadata import version
from typing import Any

import mcp_types as mcp
from mcp import MCPError
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from botyard.common.errors import BotyardError
from botyard.service.errors import as_service_error
from botyard.service.tools import ToolService
from botyard.tools import AnyTool


def server_for(service: ToolService) -> Server[Any]:
    async def list_tools(context: Any, params: mcp.PaginatedRequestParams | None) -> mcp.ListToolsResult:
        try:
            return mcp.ListToolsResult(tools=[_described(tool) for tool in await service.list()])
        except BotyardError as error:
            failure = as_service_error(error)
            raise MCPError(mcp.INVALID_REQUEST, str(failure), failure.as_json()) from None

    async def call_tool(context: Any, params: mcp.CallToolRequestParams) -> mcp.CallToolResult:
        try:
            result = await service.call(params.name, params.arguments or {})
        except BotyardError as error:
            failure = as_service_error(error).as_json()
            return _result(json.dumps(failure, ensure_ascii=False), failure, is_error=True)
        return _result(result.text, {"result": result.value})

    return Server("botyard", version=version("botyard"), on_list_tools=list_tools, on_call_tool=call_tool)


async def serve_stdio(service: ToolService) -> None:
    """Until the client closes stdin. Meanwhile the SDK sends all other output to stderr."""
    server = server_for(service)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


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
