"""What a bot file may say about labels for its resources."""

from typing import Annotated

from botyard.definitions.fields import Many, Matching, Spec


class Category(Spec):
    description: str = ""
    members: Many[Annotated[str, Matching(r"[a-z]+/\S+", "is not KIND/NAME, like agent/billing")]] = []
    """Resources, each as `KIND/NAME`."""
