"""Searching, reading pages and calling HTTP APIs."""

from botyard.toolsets.web.tools import toolset

__all__ = ["toolset"]
