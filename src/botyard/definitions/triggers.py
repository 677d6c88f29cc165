"""What a bot file may say about triggers."""

from botyard.definitions.fields import Spec


class TriggerSpec(Spec):
    """When something happens, and what."""
