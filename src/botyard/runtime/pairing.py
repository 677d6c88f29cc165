"""Letting a stranger in with a code."""

from datetime import timedelta

from botyard.common.words import Actor, Address
from botyard.runtime.inbox import resume_paused
from botyard.runtime.outbox import post
from botyard.store import Transaction
from botyard.store.records import Pairing, new_id

REMIND_AFTER = timedelta(minutes=10)
MOST_CODES = 500
CODE_LASTS = timedelta(days=7)


def offer_code(tx: Transaction, address: Address, stranger: Actor) -> None:
    pairing = tx.pairings.first(bot=address.bot, principal=stranger.principal)
    if pairing is None:
        if tx.pairings.count(bot=address.bot, approved=False) >= MOST_CODES:
            return
        pairing = tx.pairings.add(
            Pairing(
                **vars(address),
                id=new_id(8),
                principal=stranger.principal,
                name=stranger.name,
                told_at=tx.now,
            )
        )
        tx.emit("pairing.requested", address.bot, principal=stranger.principal, code=pairing.id)
    elif pairing.denied or tx.now - pairing.told_at < REMIND_AFTER:
        return
    tx.pairings.update(pairing, told_at=tx.now)
    post(
        tx,
        address,
        f"I don't know you yet. Your id is `{stranger.principal}` and your pairing code is `{pairing.id}`. "
        f"Whoever runs me can let you in with:\n`botyard pending approve {pairing.id}`",
    )


def admit(tx: Transaction, pairing: Pairing) -> str:
    tx.pairings.update(pairing, approved=True)
    tx.emit("pairing.approved", pairing.bot, principal=pairing.principal)
    post(
        tx,
        Address(pairing.bot, pairing.channel, pairing.room, pairing.thread),
        "You're in. What can I do for you?",
    )
    resume_paused(tx)
    return f"{pairing.principal} is now a member of {pairing.bot}."


def forget_stale_codes(tx: Transaction) -> None:
    for pairing in tx.pairings.find(approved=False):
        if tx.now - pairing.told_at > CODE_LASTS:
            tx.pairings.delete(id=pairing.id)
