"""Whatever awaits a person, acted on by its id. Buttons, chat commands and the CLI all come here."""

import json
from dataclasses import dataclass

from botyard.common.errors import BotyardError
from botyard.common.words import Actor, Address
from botyard.runtime import actions, approvals, pairing, questions
from botyard.runtime.approvals import Decision
from botyard.runtime.inbox import resume_paused
from botyard.runtime.setup import Setup
from botyard.runtime.waits import TIMEOUT
from botyard.store import Transaction, browsing
from botyard.store.records import ANYONE, Grant, Pairing, Wait, WaitKind


@dataclass(frozen=True)
class Item:
    id: str
    kind: str
    bot: str
    principal: str
    about: str


def awaiting(tx: Transaction) -> list[Item]:
    items = [
        Item(each.id, "pairing", each.bot, each.principal, each.name)
        for each in tx.pairings.find(approved=False, denied=False)
    ]
    for wait in browsing.waits_for_people(tx):
        details = wait.details
        if wait.kind == "approval":
            about = " ".join([details["tool"], details["arguments"], *details.get("why", ())])
        elif wait.kind == "action":
            about = f"{details['action']} {json.dumps(details['arguments'], ensure_ascii=False)}"
        else:
            about = details["prompt"]
        bot = tx.conversations.get(wait.conversation_id).bot
        items.append(Item(wait.id, wait.kind, bot, wait.actor.principal, about))
    return items


def granted(tx: Transaction) -> list[Item]:
    return [
        *(
            Item(each.id, "pairing", each.bot, each.principal, each.name)
            for each in tx.pairings.find(approved=True)
        ),
        *(
            Item(
                each.id,
                "host" if each.principal == ANYONE else "always",
                each.bot,
                each.principal,
                f"{each.tool} {each.host}".strip(),
            )
            for each in tx.grants.find()
        ),
        *(
            Item(each.id, "block", each.bot, each.principal, f"by {each.blocked_by}")
            for each in tx.blocks.find()
        ),
    ]


def revocable(tx: Transaction, setup: Setup, actor: Actor) -> list[Item]:
    """All that is granted in the bots that they own, and any grant that they gave or hold."""
    by = actor.principal
    own = {each.id for each in tx.grants.find() if by in (each.granted_by, each.principal)}
    return [item for item in granted(tx) if item.id in own or setup.owns(by, item.bot)]


def open_wait(tx: Transaction, kind: WaitKind, wait_id: str) -> Wait:
    wait = tx.waits.first(id=wait_id.lower(), kind=kind)
    noun = "request" if kind == "approval" else kind
    if wait is None:
        raise BotyardError(f"There is no {noun} with that id.")
    due = tx.dues.first(kind=TIMEOUT, subject=wait.id)  # It stays unfired while the yard is down.
    if wait.state != "open" or (due and due.at <= tx.now):
        raise BotyardError(f"That {noun} is no longer open.")
    return wait


def decide(tx: Transaction, setup: Setup, actor: Actor, request_id: str, decision: Decision) -> str:
    """Approve or deny a call or a pairing code."""
    stranger = tx.pairings.first(id=request_id.lower(), approved=False)
    if stranger is None:
        wait = open_wait(tx, "approval", request_id)
        said = approvals.decide(tx, setup, wait, actor, decision)
        tx.waits.update(wait, decision=decision, ended_by=actor.principal)
        return said
    if not setup.owns(actor.principal, stranger.bot):
        raise BotyardError("Only an owner can decide on a pairing code.")
    if decision != "deny":
        return pairing.admit(tx, stranger)
    tx.pairings.update(stranger, denied=True)
    tx.emit("pairing.denied", stranger.bot, principal=stranger.principal)
    return f"{stranger.principal} was not let in."


def answer(tx: Transaction, setup: Setup, actor: Actor, here: Address, question_id: str, text: str) -> str:
    """An action takes the text as its result."""
    if tx.waits.first(id=question_id.lower(), kind="action"):
        return finish_action(tx, setup, actor, question_id, text)
    question = open_wait(tx, "question", question_id)
    questions.check_may_answer(tx, setup, question, actor, here)
    if not questions.parks_a_call(question):
        raise BotyardError("That question is answered with an ordinary message in its chat.")
    if not text.strip():
        raise BotyardError("The answer is empty.")
    questions.answer(tx, question, actor, text)
    tx.waits.update(question, ended_by=actor.principal)
    return f"Passed on to {question.agent}."


def finish_action(
    tx: Transaction, setup: Setup, actor: Actor, action_id: str, result: str, *, is_error: bool = False
) -> str:
    """Resume a `platform_action` with what came of it."""
    wait = open_wait(tx, "action", action_id)
    actions.resume(tx, setup, wait, actor, result, is_error=is_error)
    tx.waits.update(wait, ended_by=actor.principal)
    return f"Passed on to {wait.agent}."


def revoke(tx: Transaction, setup: Setup, actor: Actor, access_id: str) -> str:
    """Take back an "Always", an allowed host, a pairing or a block."""
    access_id, by = access_id.lower(), actor.principal
    access = tx.grants.first(id=access_id) or tx.pairings.first(id=access_id) or tx.blocks.first(id=access_id)
    if access is None or all(item.id != access_id for item in revocable(tx, setup, actor)):
        raise BotyardError("You can revoke nothing with that id.")
    tx.emit("access.revoked", access.bot, principal=access.principal, by=by)
    match access:
        case Grant() if access.principal == ANYONE:
            tx.grants.delete(id=access_id)
            return f"`{access.tool}` asks again before it reaches {access.host}."
        case Grant():
            tx.grants.delete(id=access_id)
            return f"`{access.tool}` asks again for {access.principal}."
        case Pairing():
            tx.pairings.delete(id=access_id)
            return f"{access.principal} is no longer paired with {access.bot}."
    tx.blocks.delete(id=access_id)
    resume_paused(tx)
    return f"{access.principal} is no longer blocked."
