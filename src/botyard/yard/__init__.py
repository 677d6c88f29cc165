"""The one place that wires the layers together, and checks names across them."""

from botyard.yard.yard import Yard

__all__ = ["Yard"]
