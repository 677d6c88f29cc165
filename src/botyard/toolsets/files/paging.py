"""Long text, a page at a time."""

from botyard.common.secrets import redact
from botyard.tools import ToolError

PAGE = 20_000


def page_of(text: str, offset: int) -> str:
    text = redact(text)  # First, so that a page cannot end in half a secret.
    if offset and offset >= len(text):
        raise ToolError(f"The offset {offset} is past the end: there are {len(text)} characters.")
    end = offset + PAGE
    if end >= len(text):
        return text[offset:]
    return f"{text[offset:end]}\n[{len(text) - end:,} more characters. Go on with offset={end}.]"
