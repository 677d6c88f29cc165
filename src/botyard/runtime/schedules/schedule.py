"""One stored schedule, which is a trigger with exactly one subscription."""

from dataclasses import dataclass
from typing import Self

from botyard.common.words import LOCAL, Address
from botyard.runtime.addresses import direct_address, owners_chats
from botyard.runtime.outbox import post
from botyard.runtime.setup import Setup
from botyard.runtime.triggers.alarm import Alarm
from botyard.store import Transaction
from botyard.store.records import Subscription, Trigger


@dataclass(frozen=True)
class Schedule(Alarm):
    subscription: Subscription

    @classmethod
    def of(cls, tx: Transaction, trigger: Trigger) -> Self:
        (subscription,) = tx.subscriptions.find(trigger_id=trigger.id)
        return cls(trigger, subscription)

    @property
    def owner(self) -> str:
        return self.subscription.actor.principal

    @property
    def channel(self) -> str:
        return self.subscription.channel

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
