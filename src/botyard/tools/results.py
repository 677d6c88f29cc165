"""What a tool may return besides text and plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

from botyard.common.images import Image

__all__ = ["Image", "ToolResult"]


@dataclass(frozen=True)
class ToolResult:
    """Text, with images for a model that can see."""

    text: str = ""
    images: Sequence[Image] = ()

    def __post_init__(self) -> None:
        if not all(isinstance(each, Image) and isinstance(each.data, bytes) for each in self.images):
            raise TypeError("each of a ToolResult's images must be an Image that holds bytes")
