"""The manager tools, which are part of `system`."""

from botyard.tools import Toolset

toolset = Toolset()
