"""One stored schedule, and the changes of state that everything else is made of."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

from botyard.common.timing import Timing
from botyard.common.words import LOCAL, Address
from botyard.runtime.addresses import direct_address, owners_chats
from botyard.runtime.outbox import post
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.store.records import Subscription, Trigger

DUE = "trigger"
"""The kind of due row that fires one."""


@dataclass(frozen=True)
class Schedule:
    trigger: Trigger
    subscription: Subscription

    @classmethod
    def of(cls, tx: Transaction, trigger: Trigger) -> Self:
        (subscription,) = tx.subscriptions.find(trigger_id=trigger.id)
        return cls(trigger, subscription)

    @property
    def name(self) -> str:
        return self.trigger.name

    @property
    def owner(self) -> str:
        return self.subscription.actor.principal

    @property
    def timing(self) -> Timing:
        trigger = self.trigger
        return Timing(trigger.kind, trigger.value, ZoneInfo(trigger.timezone), trigger.created_at)

    @property
    def is_recurring(self) -> bool:
        return self.trigger.kind != "at"

    def arm(self, tx: Transaction, next_at: datetime | None) -> None:
        """Make it active with that next firing or, with none, finished."""
        if next_at is None:
            return self.disarm(tx, "finished")
        tx.triggers.update(self.trigger, state="active", why_paused="", next_at=next_at)
        return tx.set_due(DUE, self.trigger.id, next_at, self.subscription.channel)

    def disarm(self, tx: Transaction, state: str, why: str = "") -> None:
        tx.triggers.update(self.trigger, state=state, why_paused=why, next_at=None)
        tx.dues.delete(kind=DUE, subject=self.trigger.id)
        tx.emit(f"schedule.{state}", self.trigger.bot, schedule=self.name)

    def resume(self, tx: Transaction) -> None:
        """What was missed while it was paused is not run, unless it is a one-off."""
        tx.triggers.update(self.trigger, failures=0)
        since = tx.now if self.is_recurring else datetime.min.replace(tzinfo=tx.now.tzinfo)
        self.arm(tx, next(self.timing.after(since), None))

    def pause_and_tell(self, tx: Transaction, setup: Setup, why: str, not_at: Address | None = None) -> None:
        self.disarm(tx, "paused", why)
        text = f"I paused the schedule `{self.name}`. {why}\nTo restart it: `/schedules resume {self.name}`"
        for address in self._owners_chats(tx, setup, not_at):
            post(tx, address, text)

    def _owners_chats(self, tx: Transaction, setup: Setup, not_at: Address | None) -> list[Address]:
        home, made_in = self.subscription.home, self.subscription.conversation_id
        if made_in and not self.subscription.actor.is_bot:
            # The reason may hold what a run saw, so it goes only where the runs' own posts could.
            origin = tx.conversations.get(made_in).address
            chats = [origin] if origin == self.subscription.address else []
            chats.append(direct_address(tx, home, self.owner))
            return [address for address in chats if address != not_at][:1]
        owners = [address for address in owners_chats(tx, setup, home) if address != not_at]
        return owners or [direct_address(tx, home, LOCAL)]
