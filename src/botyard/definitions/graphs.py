"""What a bot file may say about graphs."""

from botyard.definitions.fields import Spec


class GraphSpec(Spec):
    """A workflow."""
