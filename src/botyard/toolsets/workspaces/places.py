"""Providers, templates and workspaces, from outside."""

from botyard.tools import Toolset

toolset = Toolset()
