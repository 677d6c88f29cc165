"""The `knowledge` tool, which is part of `memory`."""

from botyard.tools import Toolset

toolset = Toolset()
