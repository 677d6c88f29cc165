"""The `knowledge` tool, which is part of `memory`."""

from botyard.tools import Toolset
from botyard.toolsets.knowledge.forgetting import forget_in_pages
from botyard.toolsets.knowledge.library import follow_folders
from botyard.toolsets.knowledge.tools import knowledge, search_collections

__all__ = ["follow_folders", "forget_in_pages", "search_collections", "toolset"]

toolset = Toolset([knowledge])
