"""Running graphs."""

from botyard.tools import Toolset

toolset = Toolset()
parking = Toolset()
