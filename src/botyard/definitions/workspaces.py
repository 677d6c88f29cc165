"""What a bot file may say about workspaces."""

from botyard.definitions.fields import Spec


class WorkspacesSpec(Spec):
    """Where sessions work."""
