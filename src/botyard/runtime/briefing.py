"""What an agent is told, in its instructions, of what its bot remembers and can load."""

from botyard.policy.toolbox import Toolbox
from botyard.runtime.step import Step
from botyard.tools import Scope


def briefing(step: Step, scope: Scope, toolbox: Toolbox) -> list[str]:
    return []
