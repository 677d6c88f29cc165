"""Making a schedule in a turn, within the limits that keep their number bounded."""

from dataclasses import replace
from datetime import timedelta
from typing import Literal

from botyard.common.durations import spell_duration
from botyard.common.errors import BotyardError
from botyard.common.timing import CatchUp, Timing
from botyard.common.words import Address, Role
from botyard.definitions.schedules import MAX_LATENESS
from botyard.runtime.addresses import direct_address, room_address
from botyard.runtime.schedules.managing import held_by, status
from botyard.runtime.schedules.schedule import Schedule
from botyard.runtime.step import Step
from botyard.store.records import Budget, Subscription, Trigger, new_id
from botyard.tools import Scope
from botyard.tools.errors import Refusal


def create(
    step: Step,
    scope: Scope,
    timing: Timing,
    action: Literal["prompt", "text", "wake"],
    text: str,
    *,
    to: str | None = None,
    catch_up: CatchUp = "one",
) -> str:
    """Add a schedule and confirm it in the chat. Returns what to tell the model."""
    schedule, is_new = add(step, scope, timing, action, text, to=to, catch_up=catch_up)
    if not is_new:
        return f"That schedule exists already, as `{schedule.name}`: {status(schedule)}."
    # From the runtime, so that the person sees what was stored and not what the model believes.
    confirmation = (
        f"Scheduled `{schedule.name}` (`{timing}`{f', to {to}' if to else ''}): {status(schedule)}."
    )
    if action != "wake" or step.tx.budgets.get(step.input.budget_id).follow_ups is None:
        step.post(confirmation)
    return f"{confirmation} The person has been told so."


def add(
    step: Step,
    scope: Scope,
    timing: Timing,
    action: Literal["prompt", "text", "wake"],
    text: str,
    *,
    to: str | None = None,
    catch_up: CatchUp = "one",
) -> tuple[Schedule, bool]:
    """The schedule, and whether it is new. The same one is not added twice."""
    tx, here, actor = step.tx, step.conversation, step.input.actor
    first = next(timing.after(tx.now), None)
    if first is None:
        raise BotyardError(f"That time is past or never comes. It is now {timing.spell(tx.now)}.")
    address = _destination(step, to) if to else here.address
    own_places = (
        here.address,
        replace(here.address, thread=""),
        direct_address(tx, here.home, actor.principal),
    )
    if address not in own_places and not step.setup.owns(actor.principal, here.home):
        raise BotyardError("Only an owner can schedule posts to another room. Leave `to` out for this chat.")
    held = [each for each in held_by(tx, here.bot) if not each.trigger.in_file]
    for each in held:
        existing = (
            each.owner,
            each.subscription.address,
            each.subscription.text,
            each.trigger.value,
            each.timing.zone,
        )
        if existing == (actor.principal, address, text, timing.value, timing.zone):
            return each, False
    _check_limits(scope, timing, held, actor.principal)
    budget = tx.budgets.get(step.input.budget_id)
    follow_ups = _take_follow_up(step, scope, budget, timing)

    trigger = Trigger(
        id=new_id(),
        bot=here.bot,
        name=new_id(6),
        kind=timing.kind,
        value=timing.value,
        timezone=str(timing.zone),
        catch_up=catch_up,
        max_lateness_s=MAX_LATENESS.total_seconds(),
        next_at=first,
        created_at=timing.start,
    )
    subscription = Subscription(
        bot=here.bot,
        channel=address.channel,
        room=address.room,
        thread=address.thread,
        home=here.home,
        trigger_id=trigger.id,
        action=action,
        text=text,
        actor=actor,
        agent=scope.agent_id,
        conversation_id=here.id,
        audience=here.audience,
        follow_ups=follow_ups,
        file_schedule=budget.file_schedule,
        outside_content=budget.outside_content,
        needs_owner=address not in own_places,
    )
    schedule = Schedule(tx.triggers.add(trigger), tx.subscriptions.add(subscription))
    schedule.arm(tx, first)
    tx.emit("schedule.created", here, schedule=schedule.name)
    return schedule, True


def _destination(step: Step, to: str) -> Address:
    home = step.setup.bots[step.conversation.home]
    if not home.is_on(to.partition(":")[0]) or not to.partition(":")[2]:
        live = ", ".join(filter(home.is_on, home.channels)) or "none"
        raise BotyardError(f"Write `to` as CHANNEL:ROOM, or leave it out for this chat. Channels: {live}.")
    return room_address(step.tx, home.id, to)


def _check_limits(scope: Scope, timing: Timing, held: list[Schedule], principal: str) -> None:
    limits, guests = scope.agent.limits, scope.bot.guests
    is_guest = scope.role is Role.GUEST
    shortest = max(limits.min_interval, guests.min_interval if is_guest else timedelta(0))
    if (gap := timing.shortest_gap()) and gap < shortest:
        raise BotyardError(f"That is too often. Firings must be at least {spell_duration(shortest)} apart.")
    if len(held) >= limits.schedules:
        raise Refusal(
            "limit_reached",
            f"This bot already has its limit of {limits.schedules} schedules. Delete one first.",
        )
    if is_guest and sum(each.owner == principal for each in held) >= guests.schedules:
        raise Refusal("limit_reached", f"A guest can have {guests.schedules} schedules. Delete one first.")


def _take_follow_up(step: Step, scope: Scope, budget: Budget, timing: Timing) -> int:
    """How long a chain the new schedule may start. A scheduled run adds one link, so chains cannot branch."""
    if budget.follow_ups is None:
        return scope.agent.limits.wakes
    if timing.kind != "at":
        raise BotyardError("A scheduled run cannot create a recurring schedule. Its own recurs by itself.")
    if budget.follow_ups == 0:
        raise BotyardError(
            "This scheduled run may set no further follow-up. Tell the person where things stand."
        )
    step.tx.budgets.update(budget, follow_ups=0)
    return budget.follow_ups - 1
