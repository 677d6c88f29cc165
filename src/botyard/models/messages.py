"""A transcript in our own format, which is what the database holds."""

import re
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, Field

from botyard.common.images import Image, left_out

NO_STAMP = "(Part of the same message, not a stamp:) "
# An unquoted line that opens a bracket on a principal, a stamp's date or the runtime's name.
_LIKE_A_STAMP = re.compile(
    r"[^\w\[>]*\[[^\]]*?(?:\(\w+:|\(local\)|, \w+ \d{4}-\d\d-\d\d|\bruntime\b)", re.IGNORECASE
)


class Illustrated(BaseModel, frozen=True):
    text: str
    images: tuple[Image, ...] = Field((), exclude=True)
    """They are stored apart from the text."""

    @property
    def full_text(self) -> str:
        return self.text

    def with_images(self, images: tuple[Image, ...]) -> Self:
        return self.model_copy(update={"images": images})

    def without_images(self, why: str) -> Self:
        lines = [self.text, *(left_out(why) for _ in self.images)]
        return self.model_copy(update={"text": "\n".join(lines), "images": ()})


class Prompt(Illustrated, frozen=True):
    """An input as the model reads it."""

    kind: Literal["prompt"] = "prompt"
    stamp: str = ""
    """A line that says who spoke and when. It is kept apart because it confuses the starter model."""

    @property
    def full_text(self) -> str:
        """Providers run consecutive prompts together, so no line of one may pass for the start of another."""
        if not self.stamp:
            return self.text
        lines = self.text.splitlines(keepends=True) if "[" in self.text else [self.text]
        marked = (NO_STAMP + line if _LIKE_A_STAMP.match(line) else line for line in lines)
        return f"{self.stamp}\n{''.join(marked)}"


class Text(BaseModel, frozen=True):
    kind: Literal["text"] = "text"
    text: str
    opaque: dict[str, Any] = {}
    """What the provider wants back unchanged, such as a signature."""


class Thinking(BaseModel, frozen=True):
    kind: Literal["thinking"] = "thinking"
    text: str
    opaque: dict[str, Any] = {}


class ToolCall(BaseModel, frozen=True):
    kind: Literal["call"] = "call"
    id: str
    name: str
    arguments: str
    """As the model wrote them, which may not be valid JSON."""
    opaque: dict[str, Any] = {}


class Reply(BaseModel, frozen=True):
    kind: Literal["reply"] = "reply"
    parts: list[Annotated[Text | Thinking | ToolCall, Field(discriminator="kind")]]
    model: str = ""
    """`PROVIDER:MODEL` of the model that wrote it."""
    opaque: dict[str, Any] = {}

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts if isinstance(part, Text)).strip()

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


class ToolReturn(Illustrated, frozen=True):
    """In a history, a reply is followed at once by one of these for each of its calls, in order."""

    kind: Literal["return"] = "return"
    call_id: str
    name: str
    is_error: bool = False


Message: TypeAlias = Prompt | Reply | ToolReturn
