"""The list of conversations, and the timeline of one."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, get_args, get_type_hints
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Response

from botyard.common.threads import in_thread
from botyard.common.words import API, CONSOLE, TERMINAL, Origin
from botyard.runtime import logbook, media
from botyard.runtime.inbox import UNATTENDED
from botyard.runtime.sessions.overview import standing
from botyard.runtime.sessions.reporting import in_brief
from botyard.service import scenarios
from botyard.service.console.pages.pending import asked_under
from botyard.service.console.paging import Paged
from botyard.service.console.visit import Visit, Visiting
from botyard.store import Transaction, browsing
from botyard.store.records import Conversation, Input
from botyard.store.stretches import Stretch

ENTRIES_PER_PAGE = 60
MOST_CHILDREN = 20
KINDS = get_args(get_type_hints(Conversation)["kind"])

router = APIRouter(prefix="/conversations")


@dataclass(frozen=True)
class Listed:
    conversation: Conversation
    title: str
    status: str
    latest: Input | None

    @classmethod
    def of(cls, tx: Transaction, conversation: Conversation) -> "Listed":
        entry = tx.entries.last(conversation_id=conversation.id)
        latest = tx.inputs.first(id=entry.input_id) if entry and entry.input_id else None
        latest = latest or tx.inputs.last(conversation_id=conversation.id)
        status = standing(tx, conversation).status if conversation.kind == "session" else conversation.status
        return cls(conversation, _title(conversation, latest), status, latest)

    @property
    def glimpse(self) -> str:
        if self.latest is None:
            return ""
        words = in_brief(logbook.task_of(self.latest), 240)
        return (
            f"Handoff from {self.latest.source}: {words}" if self.latest.origin is Origin.HANDOFF else words
        )


@router.get("")
async def list_(visit: Visiting, paging: Paged, bot: str = "", kind: str = "", channel: str = "") -> Response:
    filters = {name: value for name, value in (("bot", bot), ("kind", kind), ("channel", channel)) if value}

    def look(tx: Transaction) -> list[Listed]:
        found = browsing.conversations(tx, paging.part, **filters)
        return [Listed.of(tx, each) for each in found]

    listed, bots = await visit.read(look), visit.setup.bots
    configured = (name for each in bots.values() for name in each.channels)
    channels = {*configured, CONSOLE, TERMINAL, API, UNATTENDED}
    return visit.page(
        "conversations.html",
        listed=listed,
        paging=paging,
        filters=filters,
        choices={"bot": list(bots), "kind": KINDS, "channel": sorted(channels)},
    )


@router.get("/{conversation_id}")
async def timeline(
    visit: Visiting, conversation_id: str, before: Annotated[int | None, Query(ge=1, lt=2**63)] = None
) -> Response:
    def look(tx: Transaction) -> dict[str, Any]:
        conversation, zone = _find(tx, conversation_id), visit.setup.default.zone
        stretch = Stretch(tx, conversation, ENTRIES_PER_PAGE, before)
        return {
            "conversation": conversation,
            "name": Listed.of(tx, conversation).title,
            "lines": logbook.lines_in(tx, stretch, zone, details=True),
            "earlier": stretch.entries[0].id if stretch.previous else None,
            "totals": browsing.totals(tx, conversation),
            "children": [Listed.of(tx, each) for each in browsing.children(tx, conversation, MOST_CHILDREN)],
            "session": standing(tx, conversation, zone) if conversation.kind == "session" else None,
            "workspace": tx.workspaces.first(id=conversation.workspace_id or "", deleted=False),
            "requests": asked_under(tx, visit.setup, conversation),
        }

    return visit.page("timeline.html", before=before, laid_out=_laid_out, **await visit.read(look))


@router.get("/{conversation_id}/images/{media_id}")
async def image(visit: Visiting, conversation_id: str, media_id: int) -> Response:
    """The bytes decide the type, so nothing that a browser would run can be served."""
    row = await visit.read(
        lambda tx: tx.media.first(id=min(abs(media_id), 2**62), conversation_id=conversation_id)
    )
    if row is None or (media_type := media.type_of(row.content)) is None:
        raise HTTPException(404, "That image is not held. A conversation keeps only its latest few.")
    return Response(row.content, media_type=media_type)


@router.get("/{conversation_id}/scenario")
async def preview_scenario(visit: Visiting, conversation_id: str) -> Response:
    draft = await _draft(visit, conversation_id)
    return visit.page("scenario.html", draft=draft, conversation_id=conversation_id)


@router.get("/{conversation_id}/scenario.yaml")
async def download_scenario(visit: Visiting, conversation_id: str) -> Response:
    draft = await _draft(visit, conversation_id)
    bot_file = visit.yard.file_of(draft.bot)
    name = quote(draft.file_name(bot_file.stem if bot_file else draft.bot))
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(draft.text, media_type="application/yaml", headers=headers)


@router.post("/{conversation_id}/scenario")
async def save_scenario(visit: Visiting, conversation_id: str) -> Response:
    draft = await _draft(visit, conversation_id)
    bot_file = visit.yard.file_of(draft.bot)
    path = await in_thread(lambda: draft.save_beside(bot_file))
    return visit.done(f"Saved. Run it with: botyard test {path.relative_to(visit.yard.root)}")


async def _draft(visit: Visit, conversation_id: str) -> scenarios.Draft:
    return await visit.read(lambda tx: scenarios.draft_of(tx, visit.setup, _find(tx, conversation_id)))


def _find(tx: Transaction, conversation_id: str) -> Conversation:
    if conversation := tx.conversations.first(id=conversation_id):
        return conversation
    raise HTTPException(404, "There is no such conversation. It may have been erased.")


def _title(conversation: Conversation, latest: Input | None) -> str:
    if conversation.kind == "child":
        node = latest and logbook.node_of(latest)
        return f"Graph node {node}" if node else f"Sub-agent {conversation.agent}"
    if conversation.kind != "chat":
        return f"{conversation.kind.capitalize()} of {conversation.agent}"
    if conversation.direct and latest and not latest.actor.is_bot:
        return f"Chat with {latest.actor.name}"
    return f"{'Thread' if conversation.thread else 'Chat'} in {conversation.room}"


def _laid_out(text: str) -> str:
    """JSON that is too long for a line is indented."""
    with suppress(ValueError, RecursionError):
        if len(text) > 80 and text.startswith(("{", "[")):
            return json.dumps(json.loads(text), indent=2, ensure_ascii=False)
    return text
