"""The tools of every session: its workspace's files, commands and git."""

from botyard.tools import Toolset
from botyard.toolsets.workspace import commands, files

toolset = Toolset([*files.toolset, *commands.toolset])
