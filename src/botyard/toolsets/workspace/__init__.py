"""The tools of every session: its workspace's files, commands and git."""

from botyard.tools import Toolset

toolset = Toolset()
