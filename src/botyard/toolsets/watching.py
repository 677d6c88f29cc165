"""Waiting for files to change."""

from botyard.tools import Toolset

parking = Toolset()
