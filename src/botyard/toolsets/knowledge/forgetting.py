"""What `memory.forget` does to pages."""

from typing import cast

from botyard.definitions.search import Language
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.remembering.notes import folded
from botyard.store import Transaction
from botyard.store.records import Article, Passage
from botyard.toolsets.knowledge.pages import Draft, delete, passage_of


def forget_in_pages(tx: Transaction, viewer: Viewer, text: str) -> tuple[int, int]:
    """Return how many pages in sight lost the text, and how many that are not the speaker's still have it.

    Only saved pages are looked at. The others are copies of documents, and would get it back from them.
    """
    wanted = folded(text)
    in_sight = set(tx.articles.find(bot=viewer.bot, audience=viewer.visible, kind="saved"))
    changed = kept = 0
    for page in in_sight | {*tx.articles.find(bot=viewer.bot, principal=viewer.principal, kind="saved")}:
        passages = tx.passages.find(article_id=page.id)
        named = wanted in folded(page.name)
        if not named and wanted not in folded("".join(each.text for each in passages)):
            continue
        if not viewer.may_change(page.audience, page.principal):
            kept += page in in_sight
            continue
        changed += page in in_sight
        rest = [] if named else _without(wanted, page, passages)
        if rest:
            Draft(page, rest).store(tx)
        else:
            delete(tx, page)
    return changed, kept


def _without(wanted: str, page: Article, passages: list[Passage]) -> list[Passage]:
    """The lines that hold it go. If it runs from one line into the next, both do."""
    lines = [(passage, line) for passage in passages for line in passage.text.splitlines(keepends=True)]
    doomed = _touched_by(wanted, [folded(line) for _, line in lines])
    texts = dict.fromkeys(passages, "")
    for at, (passage, line) in enumerate(lines):
        texts[passage] += "" if at in doomed else line

    rest = []
    for passage, text in texts.items():
        place = "" if wanted in folded(passage.place) else passage.place
        if (place, text) == (passage.place, passage.text):
            rest.append(passage)
        elif text.strip():
            rest.append(passage_of(page, place, text, cast(Language, passage.language)))
    return rest


def _touched_by(wanted: str, lines: list[str]) -> set[int]:
    line_of = [at for at, line in enumerate(lines) if line for _ in f"{line} "]
    whole, touched = " ".join(filter(None, lines)), set[int]()
    start = -1
    while (start := whole.find(wanted, start + 1)) >= 0:
        touched.update(line_of[start : start + len(wanted)])
    return touched
