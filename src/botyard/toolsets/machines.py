"""What the owner's machine does for a bot."""

from botyard.tools import Toolset

coding = Toolset()
actions = Toolset()
