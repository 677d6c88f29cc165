"""What a bot file may say about machines."""

from botyard.definitions.fields import Spec


class MachineSpec(Spec):
    """A machine that may connect."""
