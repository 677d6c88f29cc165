"""A stored trigger, and the due row that fires it."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from botyard.common.durations import parse_duration
from botyard.common.timing import Timing
from botyard.store import Transaction
from botyard.store.records import Trigger

DUE = "trigger"
"""The kind of due row that fires one."""
QUEUE = "trigger queue"
"""The kind that has its queued firings looked at again."""
BOT_IS_GONE = "Its bot is no longer in the yard."


@dataclass(frozen=True)
class Alarm:
    trigger: Trigger

    @property
    def name(self) -> str:
        return self.trigger.name

    @property
    def channel(self) -> str:
        """With none, only `botyard run` fires it."""
        return ""

    @property
    def timing(self) -> Timing:
        trigger, zone = self.trigger, ZoneInfo(self.trigger.timezone)
        if trigger.kind == "delay":
            moment = trigger.created_at + parse_duration(trigger.value)
            return Timing("at", moment.isoformat(), zone, trigger.created_at)
        if trigger.kind == "webhook":  # It has no times of its own, but spells those of its firings.
            return Timing("at", trigger.created_at.isoformat(), zone, trigger.created_at)
        return Timing(trigger.kind, trigger.value, zone, trigger.created_at)

    @property
    def is_recurring(self) -> bool:
        return self.trigger.kind not in ("at", "delay")

    def arm(self, tx: Transaction, next_at: datetime | None) -> None:
        """Make it active with that next firing or, with none, finished. A webhook needs none."""
        if next_at is None and self.trigger.kind != "webhook":
            self.disarm(tx, "finished")
            return
        tx.triggers.update(self.trigger, state="active", why_paused="", next_at=next_at)
        if next_at:
            tx.set_due(DUE, self.trigger.id, next_at, self.channel)
        else:
            tx.dues.delete(kind=DUE, subject=self.trigger.id)

    def disarm(self, tx: Transaction, state: str, why: str = "") -> None:
        tx.triggers.update(self.trigger, state=state, why_paused=why, next_at=None)
        tx.dues.delete(kind=DUE, subject=self.trigger.id)
        noun = self.trigger.noun
        tx.emit(f"{noun}.{state}", self.trigger.bot, **{noun: self.name})

    def resume(self, tx: Transaction) -> None:
        """What was missed while it was paused is not run, unless it is a one-off."""
        tx.triggers.update(self.trigger, failures=0)
        since = tx.now if self.is_recurring else datetime.min.replace(tzinfo=tx.now.tzinfo)
        self.arm(tx, next(self.timing.after(since), None))
