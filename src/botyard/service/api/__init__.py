"""The HTTP API: typed routes over the service that the CLI and MCP use."""
