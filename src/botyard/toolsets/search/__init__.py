"""The `search` toolset."""

from botyard.tools import Toolset

toolset = Toolset()
