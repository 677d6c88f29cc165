"""What a tool may return besides text and plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Image:
    data: bytes = field(repr=False)
    media_type: str = "image/png"


@dataclass(frozen=True)
class ToolResult:
    """Text, with images for a model that can see."""

    text: str = ""
    images: Sequence[Image] = ()
