"""What a bot file may say about an MCP server."""

from botyard.definitions.fields import Credentials, Many, Spec


class McpSpec(Spec):
    command: str | None = None
    """A program that speaks MCP on its standard streams."""
    args: Many[str] = []
    env: Credentials = {}
    """All that the program gets of the environment, besides the binding's `credentials`."""
    url: str | None = None
    """A server that speaks streamable HTTP."""
    headers: Credentials = {}
