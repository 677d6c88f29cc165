"""What a bot file may say about its knowledge base."""

from botyard.definitions.fields import Spec


class CollectionSpec(Spec):
    folder: str
    """Relative to the yard. Its pages are kept in step with it."""
