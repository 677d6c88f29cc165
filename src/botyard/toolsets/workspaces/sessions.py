"""Sessions, from outside."""

from botyard.tools import Toolset

toolset = Toolset()
