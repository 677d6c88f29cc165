"""Toolsets that an MCP server provides. Only modules that are loaded on first use import the SDK."""
