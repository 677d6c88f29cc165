"""Installing bundles of bots, agents, graphs, skills and toolsets from git."""

from botyard.resources.harnesses.operations import Harnesses
from botyard.resources.harnesses.proposals import Proposal
from botyard.resources.harnesses.trials import TrialLoader

__all__ = ["Harnesses", "Proposal", "TrialLoader"]
