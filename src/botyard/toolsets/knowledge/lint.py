"""Finding what is wrong with pages: broken links, duplicates, and sources that are stale or unreadable."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import partial
from urllib.parse import unquote

from botyard.common.threads import in_thread
from botyard.runtime.remembering.notes import folded
from botyard.store import Transaction
from botyard.store.records import Article
from botyard.toolsets.files.paging import page_of
from botyard.toolsets.knowledge.pages import label, page_name, whole_text
from botyard.toolsets.knowledge.sources import file_has_changed
from botyard.toolsets.knowledge.view import View

STALE_AFTER = timedelta(days=30)
DUPLICATE = 0.8
"""The share of a page that another must also have."""

_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|`[^`\n]+`", re.MULTILINE | re.DOTALL)
_LINK = re.compile(
    r"(?:\]\(|^\[(?!\^)[^\]\n]{1,200}\]: +(?=\S+$))(?:<([^>\n]{1,500})>|([^)\s]{1,500}))", re.MULTILINE
)
_WIKI_LINK = re.compile(r"\[\[([^\]|#\n]{1,255})[^\]\n]{0,255}\]\]")


async def lint(view: View, offset: int) -> str:
    store = view.context.facilities.store
    texts = {page: await store.read(partial(whole_text, page=page)) for page in view.pages}
    found = [
        *view.warnings,
        *await store.read(lambda tx: list(_faults_of_sources(tx, view))),
        *await in_thread(lambda: [*_broken_links(view, texts), *_duplicates(texts)]),
        *(
            f"Not read: {name} (in {collection}) is a link, or is not Markdown, text, HTML or PDF."
            for collection, survey in view.surveys.items()
            for name in sorted(survey.passed_over)
        ),
    ]
    await view.showing(view.pages if found else ())
    return page_of("\n".join(found) or f"Nothing is wrong. Pages checked: {len(texts):,}.", offset)


def _faults_of_sources(tx: Transaction, view: View) -> Iterator[str]:
    for page in view.pages:
        age = tx.now - page.written_at
        if page.kind == "folder" and page.problem:
            yield f"Unreadable: {label(page)}: {page.problem}."
        elif page.problem:
            yield f"Stale: {label(page)} could not be read again: {page.problem}."
        elif page.kind == "url" and age > STALE_AFTER:
            yield f"Stale: {label(page)} was read {age.days} days ago. ingest reads it again."
        elif page.kind == "file" and file_has_changed(tx, view.context, page):
            yield f"Stale: {label(page)} is older than {page.source}. ingest reads it again."


def _broken_links(view: View, texts: Mapping[Article, str]) -> Iterator[str]:
    paths: dict[str, set[str]] = defaultdict(
        set, {name: {*each.names} for name, each in view.surveys.items()}
    )
    for page in texts:
        paths[page.collection].add(page.name)
    for names in paths.values():
        names |= {".", *(posixpath.splitext(name)[0] for name in names)}
    titles = {
        folded(form)
        for names in paths.values()
        for name in names
        for form in (name, posixpath.basename(name))
    }

    for page, text in texts.items():
        if page.kind in ("url", "file"):  # Its links are to its neighbours, which were not brought along.
            continue
        text = _CODE.sub("", text)
        broken = [title for title in _WIKI_LINK.findall(text) if folded(title) not in titles]
        for target in map("".join, _LINK.findall(text)):
            if (path := _leads_to(page, target)) and path not in paths[page.collection]:
                broken.append(target)
        yield from (f"Broken link: {label(page)} links to {target}." for target in dict.fromkeys(broken))


def _leads_to(page: Article, target: str) -> str | None:
    """A path in the page's collection. None for a link that stays on the page, or leaves the collection."""
    relative = page_name(unquote(re.split(r"[#?]", target)[0]))
    if not relative or re.match(r"[\w+.-]+:|/", relative):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(page.name), relative))
    return None if path.split("/")[0] == ".." else path


def _duplicates(texts: Mapping[Article, str]) -> Iterator[str]:
    """Paragraphs are compared, whatever their case and spacing. The longest page counts as the original."""
    first_in: dict[int, Article] = {}
    for page in sorted(texts, key=lambda page: (-len(texts[page]), page.name)):
        lengths = {hash(each): len(each) for each in map(folded, texts[page].split("\n\n")) if each}
        shared = Counter[Article]()
        for paragraph, length in lengths.items():
            if (other := first_in.setdefault(paragraph, page)) is not page:
                shared[other] += length
        for other, length in shared.most_common(1):
            if (share := length / sum(lengths.values())) >= DUPLICATE:
                yield f"Duplicate: {share:.0%} of {label(page)} is also in {label(other)}."
