"""A response's body, as text for a model."""

from types import ModuleType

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
    trafilatura = await import_extra("trafilatura", "web")
    return await in_thread(lambda: _main_text(trafilatura, response)) + _ending(response)


def _main_text(trafilatura: ModuleType, response: Response) -> str:
    page = trafilatura.load_html(response.body)
    if page is None:
        return response.text  # A fragment, or text that was mislabelled.
    title = " ".join(page.findtext("head/title", "").split())
    page.make_links_absolute(str(response.url), handle_failures="discard")
    text = (
        trafilatura.extract(page, output_format="markdown", include_links=True, favor_recall=True)
        or trafilatura.html2txt(page)
        or "[The page has no text. It may need JavaScript, which only the browser runs.]"
    )
    return f"Title: {title}\n\n{text}" if title else text


def _ending(response: Response) -> str:
    return f"\n[Only the first {LARGEST_BODY:,} bytes were read.]" if response.cut_off else ""
