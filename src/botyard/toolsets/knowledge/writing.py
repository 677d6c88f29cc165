"""The actions that change pages."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Literal

from botyard.common.confinement import Unreadable
from botyard.runtime.contexts import CallContext
from botyard.runtime.finish import Finish
from botyard.runtime.outside import note_outside_content
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.step import Step
from botyard.store import Transaction
from botyard.store.records import Article
from botyard.tools import ToolError
from botyard.toolsets.files.folder import normalised
from botyard.toolsets.knowledge import pages, sources
from botyard.toolsets.knowledge.library import Library
from botyard.toolsets.knowledge.pages import Draft, is_shared, label, page_name
from botyard.toolsets.knowledge.view import View

DEFAULT_COLLECTION = "notes"
INGEST_S = 60
"""After this long, ingest begins on no further source."""


async def save(context: CallContext, collection: str, name: str, text: str, *, shared: bool) -> Finish:
    if not page_name(name) or not text.strip():
        raise ToolError("save needs page, which is a name, and text, which is the whole of the page.")
    page = _new_page(context, collection, name, "saved", shared=shared)
    try:
        return _storing(context, await Draft.of(page, text, context.setup.default.yard.search.language))
    except Unreadable as error:
        raise _not_saved(page, error) from None


async def add_source(
    context: CallContext, collection: str, name: str, source: str, *, shared: bool
) -> Finish:
    if not source:
        raise ToolError("add_source needs source: an address, or the path of a file in this conversation.")
    if sources.is_url(source):
        page = _new_page(context, collection, name or source, "url", shared=shared)
    else:
        source = normalised(source)
        page = _new_page(context, collection, name or PurePosixPath(source).name, "file", shared=shared)
    try:
        draft = await sources.read_source(context, replace(page, source=source, outside_content=True))
    except (Unreadable, ToolError) as error:
        await note_outside_content(context)  # A server chooses where it redirects to, and so some words.
        raise _not_saved(page, error) from None
    return _storing(context, draft)


def delete(view: View, name: str, *, shared: bool) -> Finish:
    page = view.find(name, shared=shared)
    if page.kind == "folder":
        raise ToolError(f"{label(page)} is a file in the bot's folder. It goes when that file does.")
    _check_changeable(view.viewer, page)
    if is_shared(page) and not shared:
        raise ToolError(f"{label(page)} is the whole bot's. To delete it, set shared.")

    def change(step: Step) -> str:
        pages.delete(step.tx, page)
        _note_change(view.context, page)
        return f"Deleted {label(page)}, with its passages and vectors."

    return Finish(change)


async def ingest(view: View, name: str, *, shared: bool) -> str:
    """The source that was tried longest ago comes first, so a second call goes on where one left off."""
    context, store = view.context, view.context.facilities.store
    chosen = [view.find(name, shared=shared)] if name else view.pages
    if name and chosen[0].kind == "saved":
        raise ToolError(f"{label(chosen[0])} was saved, and has no source to read.")
    if name and chosen[0].kind != "folder":
        _check_changeable(view.viewer, chosen[0])
    own = [page for page in chosen if view.viewer.may_change(page.audience, page.principal)]
    await _retry_files(context, [page for page in own if page.kind == "folder" and page.problem])

    due = await store.read(
        lambda tx: [
            page
            for page in sorted(own, key=lambda page: page.id)
            if page.kind == "url" or (page.kind == "file" and sources.file_has_changed(tx, context, page))
        ]
    )
    clock, read, faults = asyncio.get_running_loop().time, 0, []
    deadline = clock() + INGEST_S
    while due and clock() < deadline:
        page = due.pop(0)
        if problem := await _read_again(context, page):
            faults.append(f"{label(page)} keeps its earlier text, as it could not be read: {problem}.")
        else:
            read += 1
    if faults:
        await note_outside_content(context)
    lines = [
        f"Sources read again: {read}.",
        f"Still to read: {len(due)}. Call ingest again." if due else "",
        "The bot's folders are read as they change. lint shows any file that cannot be."
        if view.surveys
        else "",
    ]
    return "\n".join([" ".join(filter(None, lines)), *faults, *view.warnings])


async def _retry_files(context: CallContext, failed: Iterable[Article]) -> None:
    """Without its page, a file is read as if it were new."""
    for page in failed:
        await context.facilities.store.write(partial(pages.delete, page=page))
    context.facilities.get(Library).follow(context.setup, context.scope.bot)


async def _read_again(context: CallContext, page: Article) -> str:
    """Return what went wrong, if anything."""

    def store(tx: Transaction, draft: Draft) -> None:
        if tx.articles.first(id=page.id):  # Or else it was deleted or replaced meanwhile.
            draft.store(tx)
            _note_change(context, page)

    def note(tx: Transaction) -> None:
        passages = tx.passages.find(article_id=page.id)
        store(tx, Draft(replace(page, problem=problem), passages))

    try:
        draft = await sources.read_source(context, page)
        await context.facilities.store.write(partial(store, draft=draft))
    except (Unreadable, ToolError) as error:
        problem = str(error).rstrip(".")
        await context.facilities.store.write(note)
        return problem
    return ""


def _new_page(
    context: CallContext, collection: str, name: str, kind: Literal["saved", "url", "file"], *, shared: bool
) -> Article:
    viewer, collection = Viewer.of(context), collection or DEFAULT_COLLECTION
    if collection in context.scope.bot.knowledge:
        raise ToolError(
            f"The collection {collection} follows a folder, and changes only when its files do. "
            "Choose another collection."
        )
    audience = viewer.audience_to_write(shared=shared, otherwise="Leave shared out.")
    if audience == viewer.everyone and not shared:
        raise ToolError("This run belongs to no chat, so it can save only for the whole bot. Set shared.")
    return Article(
        bot=viewer.bot,
        audience=audience,
        principal=viewer.principal,
        collection=collection,
        name=page_name(name),
        kind=kind,
        written_at=context.facilities.clock.now(),
    )


def _storing(context: CallContext, draft: Draft) -> Finish:
    viewer = Viewer.of(context)

    def change(step: Step) -> str:
        page = draft.article
        if step.tx.budgets.get(step.input.budget_id).outside_content:
            page = replace(page, outside_content=True)
        if old := pages.namesake(step.tx, page):
            _check_changeable(viewer, old)
        try:
            Draft(page, draft.passages).store(step.tx)
        except Unreadable as error:
            raise _not_saved(page, error) from None
        _note_change(context, page)
        here = "this person only" if viewer.in_private else "this room"
        whom = "everyone who uses this bot" if is_shared(page) else here
        return f"{'Replaced' if old else 'Saved'} {label(page)}, for {whom}. It can be queried now."

    return Finish(change)


def _check_changeable(viewer: Viewer, page: Article) -> None:
    if not viewer.may_change(page.audience, page.principal):
        who = "an owner" if is_shared(page) else "its author or an owner"
        raise ToolError(f"Only {who} can change {label(page)}.")


def _note_change(context: CallContext, page: Article) -> None:
    context.facilities.get(Library).note_change(context.setup, page.bot, page.audience)


def _not_saved(page: Article, why: Exception) -> ToolError:
    return ToolError(f"{page.name} was not saved: {str(why).rstrip('.')}.")
