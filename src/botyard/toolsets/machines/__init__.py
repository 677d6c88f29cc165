"""What the owner's machine does for a bot."""

from botyard.tools import Toolset
from botyard.toolsets.machines.acting import local_agent
from botyard.toolsets.machines.coding_agent import code

coding = Toolset([code])
actions = Toolset([local_agent])
