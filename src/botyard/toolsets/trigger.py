"""Triggers and subscriptions."""

from botyard.tools import Toolset

toolset = Toolset()
parking = Toolset()
