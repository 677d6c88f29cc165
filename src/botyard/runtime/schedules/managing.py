"""Seeing and changing schedules, the same from the tool, /schedules and the shell."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from botyard.common.durations import spell_duration
from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.words import Audience
from botyard.runtime.schedules.firing import ring, still_running, why_it_cannot_run
from botyard.runtime.schedules.schedule import Schedule
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.store.records import Conversation

Change: TypeAlias = Literal["pause", "resume", "delete", "run_now"]
_SHOWN_TEXT = 80


def held_by(tx: Transaction, bot: str) -> list[Schedule]:
    """The schedules that a bot runs, and those that other bots run for its chats."""
    live = tx.triggers.live_for(bot)
    return [Schedule.of(tx, trigger) for trigger in live if trigger.is_schedule]


@dataclass(frozen=True)
class Manager:
    """Somebody acting on a bot's schedules: their own or, for an owner, all."""

    tx: Transaction
    setup: Setup
    bot: str
    principal: str

    def visible(self) -> list[Schedule]:
        owner = self.setup.owns(self.principal, self.bot)
        return [each for each in held_by(self.tx, self.bot) if owner or each.owner == self.principal]

    def listing(self, shown_in: Conversation) -> str:
        return "\n".join(self._line(each, shown_in) for each in self.visible()) or "There are no schedules."

    def find(self, name: str) -> Schedule:
        visible = {each.name.lower(): each for each in self.visible()}
        if name.lower() not in visible:
            raise BotyardError(f"You have no schedule with that id. {suggest(name, visible)}")
        return visible[name.lower()]

    def apply(self, change: Change, name: str) -> str:
        tx, schedule = self.tx, self.find(name)
        if change == "pause":
            schedule.disarm(tx, "paused", f"Paused by {self.principal}.")
            return f"Paused `{schedule.name}`."
        if change == "delete":
            if schedule.trigger.in_file:
                raise BotyardError(f"`{schedule.name}` is in the bot's file. Remove it there, or pause it.")
            schedule.disarm(tx, "deleted")
            return f"Deleted `{schedule.name}`."

        if why := why_it_cannot_run(tx, self.setup, schedule):
            raise BotyardError(f"`{schedule.name}` cannot run. {why}")
        if change == "resume":
            if schedule.trigger.state == "paused":
                schedule.resume(tx)
            return f"`{schedule.name}` is {status(Schedule.of(tx, tx.triggers.get(schedule.trigger.id)))}."
        if still_running(tx, schedule):
            raise BotyardError(f"`{schedule.name}` is still running.")
        if schedule.subscription.action == "wake":
            raise BotyardError("A wake cannot be run early. Delete it, and do the work now.")
        # Each run has a budget of its own, so only owners may start them faster than they can be scheduled.
        last, least = (
            tx.firings.last(trigger_id=schedule.trigger.id),
            self.setup.bots[schedule.trigger.bot].limits.min_interval,
        )
        if last and tx.now - last.created_at < least and not self.setup.owns(self.principal, self.bot):
            raise BotyardError(
                f"`{schedule.name}` has just run. Runs are at least {spell_duration(least)} apart."
            )
        ring(tx, self.setup, schedule, tx.now)
        return f"Started `{schedule.name}`. Its timing is unchanged."

    def _line(self, schedule: Schedule, shown_in: Conversation) -> str:
        subscription = schedule.subscription
        # In a room, what was set up elsewhere is nobody else's business.
        if shown_in.direct or subscription.audience in (shown_in.audience, Audience.bot(subscription.bot)):
            text = " ".join(subscription.text.split())
            about = f"{text[:_SHOWN_TEXT]}{'…' if len(text) > _SHOWN_TEXT else ''}"
            why = f" {schedule.trigger.why_paused}".rstrip()
        else:
            about, why = "(set up in another chat)", ""
        whose = "" if schedule.owner == self.principal else f", by {schedule.owner}"
        last = self.tx.firings.last(trigger_id=schedule.trigger.id)
        outcome = f" Last run: {last.outcome}." if last else ""
        return (
            f"- `{schedule.name}` (`{schedule.timing}`{whose}): {about} — {status(schedule)}.{why}{outcome}"
        )


def status(schedule: Schedule) -> str:
    next_at = schedule.trigger.next_at
    return f"next due {schedule.timing.spell(next_at)}" if next_at else schedule.trigger.state
