"""A server made with the SDK, which speaks the protocol's sessionless version."""

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("modern")


@server.tool()
async def grow(context: Context) -> str:
    """Add a tool."""
    server.add_tool(lambda: "Here.", name="grown")
    await context.notify_tools_changed()
    return context.protocol_version


server.run()
