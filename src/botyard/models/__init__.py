"""Language models: providers, retries and fallbacks. No SDK is imported until a model needs it."""

from botyard.models.providers import model_problem
from botyard.models.source import Models

__all__ = ["Models", "model_problem"]
