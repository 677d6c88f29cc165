"""A trigger that fails is not paused, as its sender will not send again. Its owners are told instead."""

from datetime import timedelta

from botyard.common.words import LOCAL
from botyard.runtime.addresses import direct_address, owners_chats
from botyard.runtime.inbox import open_chat
from botyard.runtime.outbox import post_once, verbatim
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.store.records import Firing, Trigger

SAME_TROUBLE = timedelta(hours=1)


def tell_owners(tx: Transaction, setup: Setup, trigger: Trigger, firing: Firing) -> None:
    name = firing.subscription or trigger.name
    tx.emit("trigger.failed", trigger.bot, trigger=trigger.name, subscription=name)
    which = f"`{trigger.name}`" if name == trigger.name else f"`{trigger.name}` (subscription `{name}`)"
    text = (
        f"A firing of the trigger {which} came to nothing:\n{verbatim(firing.result[:500])}\n"
        f"`botyard trigger history {trigger.name}` lists any more."
    )
    for address in owners_chats(tx, setup, trigger.bot) or [direct_address(tx, trigger.bot, LOCAL)]:
        post_once(tx, open_chat(tx, address), f"trigger {name}", text, within=SAME_TROUBLE)
