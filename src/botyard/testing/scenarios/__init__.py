"""Conversations written in YAML, played against a bot through the real runtime."""

from botyard.testing.scenarios.loading import load_scenarios
from botyard.testing.scenarios.results import Result, junit
from botyard.testing.scenarios.running import ModelMode, run_scenario
from botyard.testing.scenarios.scenario import Scenario

__all__ = ["ModelMode", "Result", "Scenario", "junit", "load_scenarios", "run_scenario"]
