"""Images, which tools return and models see."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Image:
    data: bytes = field(repr=False)
    media_type: str = "image/png"


def left_out(why: str) -> str:
    """The line that a model reads in place of an image."""
    return f"[An image was left out: {why}.]"
