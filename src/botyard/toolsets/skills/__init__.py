"""The `skills` toolset."""

from botyard.tools import Toolset
from botyard.toolsets.skills import loading, managing

toolset = Toolset([loading.load_skill, managing.skill_manage])
