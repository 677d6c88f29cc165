"""Adding a tool to a conversation."""

from botyard.tools import Toolset

toolset = Toolset()
