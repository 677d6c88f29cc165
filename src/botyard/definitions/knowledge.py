"""What a bot file may say about its knowledge base."""

from pydantic import Field

from botyard.definitions.fields import Spec


class CollectionSpec(Spec):
    folder: str = Field(min_length=1)
    """Relative to the yard. Its pages are kept in step with it, and everyone who uses the bot sees them."""
    description: str = ""
    """What it is about, for an agent that is choosing a collection."""
