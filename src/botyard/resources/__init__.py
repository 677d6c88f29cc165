"""One set of operations on every kind of saved definition, whether its home is a file or the database."""

from botyard.resources.access import Target
from botyard.resources.kinds import KINDS
from botyard.resources.operations import Resources

__all__ = ["KINDS", "Resources", "Target"]
