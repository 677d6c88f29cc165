"""The text of a document: plain text, Markdown, PDF or HTML."""

import io
from importlib.util import find_spec

from botyard.common.confinement import Confinement, Unreadable
from botyard.common.extras import MissingExtra

LONGEST_PDF = 5_000_000
"""Characters. Being compressed, a small file can hold any number."""
PARSING = Confinement(seconds=60, megabytes=1000, at_once=2)


async def text_of(content: bytes, name: str) -> str:
    """Raises `Unreadable`. A PDF's pages each begin with a line such as `[Page 1]`."""
    if is_pdf(content) or name.lower().endswith(".pdf"):
        return await PARSING.run(_pdf_text, content)
    if name.lower().endswith((".html", ".htm", ".xhtml")):
        if not find_spec("trafilatura"):
            raise Unreadable(f"it is HTML. {MissingExtra('web')}")
        if main := await PARSING.run(page_text, content):
            return main
    if (text := plain_text(content)) is None:
        raise Unreadable("it is not text, PDF or HTML")
    return text


def is_pdf(content: bytes) -> bool:
    return content.startswith(b"%PDF-")


def plain_text(content: bytes) -> str | None:
    """None for a binary file."""
    return None if b"\0" in content else content.decode("utf-8-sig", errors="replace")


def page_text(html: bytes, url: str = "") -> str | None:
    """A page's title and main text as Markdown. None for a fragment, or text that was mislabelled."""
    import trafilatura

    page = trafilatura.load_html(html)
    if page is None:
        return None
    title = " ".join(page.findtext("head/title", "").split())
    if url:
        page.make_links_absolute(url, handle_failures="discard")
    text = (
        trafilatura.extract(page, output_format="markdown", include_links=True, favor_recall=True)
        or trafilatura.html2txt(page)
        or "[The page has no text. It may need JavaScript, which only the browser runs.]"
    )
    return f"Title: {title}\n\n{text}" if title else text


def _pdf_text(content: bytes) -> str:
    import pypdf

    try:
        pages = [page.extract_text().strip() for page in pypdf.PdfReader(io.BytesIO(content)).pages]
    except pypdf.errors.FileNotDecryptedError:
        raise Unreadable("it needs a password") from None
    if not any(pages):
        raise Unreadable("it holds no text, and may be a scan")
    text = "\n\n".join(f"[Page {number}]\n{page or '[No text.]'}" for number, page in enumerate(pages, 1))
    if len(text) > LONGEST_PDF:
        raise Unreadable(f"it has over {LONGEST_PDF:,} characters")
    # A font's table can yield NUL and half a surrogate pair, which no database takes.
    return text.replace("\0", "").encode(errors="replace").decode()
