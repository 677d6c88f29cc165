"""The `tasks` toolset: the principal's own things to do, and their timers."""

from botyard.tools import Toolset
from botyard.toolsets.tasks import timers, todo

toolset = Toolset([*todo.toolset, *timers.toolset])
