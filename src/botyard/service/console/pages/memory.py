"""What each bot remembers: notes, knowledge and skills."""

from typing import Annotated, Any, Literal, TypeAlias

from fastapi import APIRouter, Form, Path, Query, Response

from botyard.common.words import Audience
from botyard.runtime.remembering.curating import forget_note, note_as_seen, rewrite
from botyard.runtime.remembering.notes import folded
from botyard.service.console.paging import Paged
from botyard.service.console.visit import Visit, Visiting
from botyard.store.remembered import Collection

LONGEST_QUERY = 500

Field: TypeAlias = Annotated[str, Form()]
NoteId: TypeAlias = Annotated[int, Path(ge=1, lt=2**63)]

router = APIRouter(prefix="/memory")


@router.get("")
async def notes(
    visit: Visiting,
    paging: Paged,
    bot: str | None = None,
    audience: Literal["", "bot", "room", "person"] = "",
    q: Annotated[str, Query(max_length=LONGEST_QUERY)] = "",
) -> Response:
    bot_id, words = visit.setup.bot(bot).id, folded(q).split()

    def wanted(note: str) -> bool:
        text = folded(note)
        return all(word in text for word in words)

    found = await visit.read(lambda tx: tx.memories.browse(bot_id, audience, wanted, paging.part))
    return _page(visit, "notes", bot, notes=found, audience=audience, q=q, paging=paging)


@router.get("/knowledge")
async def knowledge(visit: Visiting, paging: Paged, bot: str | None = None) -> Response:
    spec = visit.setup.bot(bot)
    found = await visit.read(lambda tx: tx.articles.collections(spec.id, paging.part))
    everyone = Audience.bot(spec.id)
    filled = {each.name for each in found if each.audience == everyone}
    unread = [Collection(everyone, name, 0, 0) for name in spec.knowledge if name not in filled]
    return _page(
        visit, "knowledge", bot, collections=found, unread=unread if paging.number == 1 else [], paging=paging
    )


@router.get("/skills")
async def skills(visit: Visiting, paging: Paged, bot: str | None = None) -> Response:
    bot_id = visit.setup.bot(bot).id
    written = await visit.read(lambda tx: tx.skills.newest(paging.part.stop, bot=bot_id))
    in_folders = visit.setup.catalog.skills.get(bot_id, {}).values()
    return _page(visit, "skills", bot, in_folders=in_folders, written=written[paging.part], paging=paging)


@router.post("/notes/{note_id}")
async def edit(visit: Visiting, note_id: NoteId, was: Field, text: Field = "") -> Response:
    await visit.write(lambda tx: rewrite(tx, note_as_seen(tx, note_id, was), text))
    return visit.done("Saved.")


@router.post("/notes/{note_id}/forget")
async def forget(visit: Visiting, note_id: NoteId, was: Field) -> Response:
    await visit.write(lambda tx: forget_note(tx, note_as_seen(tx, note_id, was)))
    return visit.done("Forgotten.")


def _page(visit: Visit, tab: str, bot: str | None, **values: Any) -> Response:
    return visit.page(
        f"memory/{tab}.html", bot=visit.setup.bot(bot), bots=visit.setup.bots, tab=tab, **values
    )
