"""Installing bundles from git."""

from botyard.tools import Toolset

toolset = Toolset()
