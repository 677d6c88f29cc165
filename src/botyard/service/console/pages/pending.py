"""What awaits a person: approvals, questions, actions, pairings and failures."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from botyard.common.words import OPERATOR, TERMINAL, Address
from botyard.runtime import approvals, pending, retrying, waits
from botyard.runtime.approvals import Decision
from botyard.runtime.setup import Setup
from botyard.service.console.paging import Paged
from botyard.service.console.visit import Visiting
from botyard.store import Transaction, browsing
from botyard.store.records import Conversation, Wait

MOST_SHOWN = 50
"""Of the waits under one conversation."""

router = APIRouter(prefix="/pending")


@dataclass(frozen=True)
class Asked:
    """A wait, as the form that ends it needs it."""

    wait: Wait
    conversation: Conversation
    expires: datetime | None
    arguments: str = ""
    reasons: tuple[str, ...] = ()
    decisions: tuple[Decision, ...] = ()
    """Those that the operator may take."""


def asked(tx: Transaction, setup: Setup, wait: Wait) -> Asked:
    due, details = tx.dues.first(kind=waits.TIMEOUT, subject=wait.id), wait.details
    common = (wait, tx.conversations.get(wait.conversation_id), due.at if due else None)
    if wait.kind == "action":
        return Asked(*common, json.dumps(details["arguments"], indent=2, ensure_ascii=False))
    if wait.kind != "approval":
        return Asked(*common)
    may_decide = approvals.may_decide(setup, wait, OPERATOR.principal)
    decisions = approvals.decisions_on(wait) if may_decide else ()
    return Asked(*common, details["arguments"], approvals.reasons_for(wait), decisions)


def asked_under(tx: Transaction, setup: Setup, root: Conversation) -> list[Asked]:
    return [asked(tx, setup, wait) for wait in browsing.waits_for_people(tx, MOST_SHOWN, root_id=root.id)]


@router.get("")
async def show(visit: Visiting, paging: Paged) -> Response:
    part = paging.part

    def look(tx: Transaction) -> dict[str, Any]:
        open_waits = browsing.waits_for_people(tx, part.stop)[part]
        return {
            "requests": [asked(tx, visit.setup, each) for each in open_waits],
            "pairings": tx.pairings.newest(part.stop, approved=False, denied=False)[part],
            "failures": retrying.failures(tx, part.stop)[part],
        }

    return visit.page("pending.html", paging=paging, **await visit.read(look))


@router.post("/dismiss-all")
async def dismiss_all(visit: Visiting) -> Response:
    return visit.done(await visit.write(retrying.dismiss_all))


@router.post("/{request_id}/decide")
async def decide(visit: Visiting, request_id: str, decision: Annotated[Decision, Form()]) -> Response:
    said = await visit.write(lambda tx: pending.decide(tx, visit.setup, OPERATOR, request_id, decision))
    return visit.done(said.replace("`", ""))


@router.post("/{wait_id}/answer")
async def answer(
    visit: Visiting, wait_id: str, text: Annotated[str, Form()] = "", failed: Annotated[bool, Form()] = False
) -> Response:
    text = text.replace("\r\n", "\n")

    def pass_on(tx: Transaction) -> str:
        if failed:
            return pending.finish_action(tx, visit.setup, OPERATOR, wait_id, text, is_error=True)
        return pending.answer(tx, visit.setup, OPERATOR, Address("", TERMINAL, ""), wait_id, text)

    return visit.done(await visit.write(pass_on))


@router.post("/{failure_id}/retry")
async def retry(visit: Visiting, failure_id: str) -> Response:
    return visit.done(await visit.write(lambda tx: retrying.retry(tx, visit.setup, failure_id)))


@router.post("/{failure_id}/dismiss")
async def dismiss(visit: Visiting, failure_id: str) -> Response:
    return visit.done(await visit.write(lambda tx: retrying.dismiss(tx, failure_id)))
