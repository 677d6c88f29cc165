"""Runs other workspaces and sessions from outside."""

from botyard.tools import Toolset
from botyard.toolsets.workspaces import places, sessions

toolset = Toolset([*sessions.toolset, *places.toolset])
