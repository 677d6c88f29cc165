"""A response's body, as text for a model."""

from botyard.common.documents import page_text
from botyard.common.extras import import_extra
from botyard.common.threads import in_thread
from botyard.toolsets.web.messages import LARGEST_BODY, Response

_PAGES = ("text/html", "application/xhtml+xml")
_TEXT_ENDINGS = ("json", "xml", "javascript", "yaml", "urlencoded")


def as_it_came(response: Response) -> str:
    kind = response.content_type
    if response.body and not (kind.startswith("text/") or kind.endswith(_TEXT_ENDINGS)):
        size = f"{'over ' if response.cut_off else ''}{len(response.body):,} bytes"
        return f"[{kind}, {size}, which cannot be shown as text.]"
    return response.text + _ending(response)


async def readable(response: Response) -> str:
    """A page's title and main text as Markdown. Anything else is left as it came."""
    if response.content_type not in _PAGES or not response.body:
        return as_it_came(response)
    await import_extra("trafilatura", "web")
    text = await in_thread(lambda: page_text(response.body, str(response.url)))
    return (text or response.text) + _ending(response)


def _ending(response: Response) -> str:
    return f"\n[Only the first {LARGEST_BODY:,} bytes were read.]" if response.cut_off else ""
