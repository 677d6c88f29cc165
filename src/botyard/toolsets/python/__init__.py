"""Running a model's Python."""

from botyard.tools import Toolset

toolset = Toolset()
