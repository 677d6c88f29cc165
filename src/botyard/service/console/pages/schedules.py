"""Schedules and triggers: when they fire, what came of it, and firing one now."""

from datetime import datetime
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Response

from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL
from botyard.definitions.bots import BotSpec
from botyard.definitions.triggers import TriggerSpec
from botyard.resources import Target
from botyard.runtime.schedules.from_files import match_files
from botyard.runtime.schedules.managing import Change, Manager
from botyard.runtime.schedules.schedule import Schedule
from botyard.runtime.triggers import declared, deliveries, firing, viewing
from botyard.runtime.triggers.alarm import Alarm
from botyard.service.console.paging import Paged, Paging
from botyard.service.console.visit import Visit, Visiting
from botyard.store import Transaction, browsing
from botyard.store.records import Firing, Trigger

NEXT_FIRINGS = 5

router = APIRouter(prefix="/schedules")


@router.get("")
async def schedules(visit: Visiting, paging: Paged) -> Response:
    def look(tx: Transaction) -> list[tuple[Schedule, Firing | None]]:
        found = browsing.schedules(tx, paging.part)
        return [(Schedule.of(tx, each), tx.firings.last(trigger_id=each.id)) for each in found]

    return visit.page("schedules/list.html", rows=await visit.read(look), paging=paging)


@router.get("/triggers")
async def triggers(visit: Visiting) -> Response:
    def look(tx: Transaction) -> list[dict[str, Any]]:
        return [_trigger(tx, visit, bot, spec) for bot in visit.setup.bots.values() for spec in bot.triggers]

    return visit.page("schedules/triggers.html", rows=await visit.read(look))


@router.get("/triggers/{bot}/{name}")
async def trigger(visit: Visiting, paging: Paged, bot: str, name: str) -> Response:
    holder = visit.setup.bots.get(bot)
    spec = next((each for each in holder.triggers if each.id == name), None) if holder else None
    if holder is None or spec is None:
        raise HTTPException(404, f"{bot} has no trigger '{name}'.")

    def look(tx: Transaction) -> dict[str, Any]:
        found = _trigger(tx, visit, holder, spec)
        return found | _firings(tx, found["trigger"], paging)

    return visit.page("schedules/trigger.html", **await visit.read(look), paging=paging)


@router.post("/triggers/{bot}/{name}/fire")
async def fire(visit: Visiting, bot: str, name: str, payload: Annotated[str, Form()] = "") -> Response:
    try:
        brought = deliveries.parse_json(payload) if payload.strip() else None
    except ValueError as error:
        raise BotyardError(f"The payload must be JSON: {error}.") from None

    def change(tx: Transaction) -> list[Firing]:
        return firing.fire(tx, visit.setup, declared.stored(tx, visit.setup.bot(bot), name), tx.now, brought)

    outcomes = ", ".join(each.outcome for each in await visit.write(change))
    return visit.done(f"Fired {name}: {outcomes or 'nothing came of it'}.")


@router.get("/{schedule_id}")
async def schedule(visit: Visiting, paging: Paged, schedule_id: str) -> Response:
    def look(tx: Transaction) -> dict[str, Any]:
        found = _stored(tx, schedule_id)
        return {"schedule": Schedule.of(tx, found), **_firings(tx, found, paging)}

    return visit.page("schedules/schedule.html", **await visit.read(look), paging=paging)


@router.post("/{schedule_id}/{change}")
async def apply(visit: Visiting, schedule_id: str, change: Change) -> Response:
    found = await visit.read(lambda tx: _stored(tx, schedule_id))
    if change == "delete" and found.in_file:
        target = Target(LOCAL, found.bot, "schedule", found.name)
        said = await visit.write(lambda tx: visit.yard.facilities.resources.delete(tx, target))
        await visit.write(lambda tx: match_files(tx, visit.yard.setup()))
    else:
        said = await visit.write(
            lambda tx: Manager(tx, visit.setup, found.bot, LOCAL).apply(change, found.name)
        )
    return visit.done(said.replace("`", ""), go="/schedules" if change == "delete" else None)


def _stored(tx: Transaction, schedule_id: str) -> Trigger:
    if found := tx.triggers.first(id=schedule_id, is_schedule=True):
        return found
    raise HTTPException(404, "There is no schedule with that id.")


def _trigger(tx: Transaction, visit: Visit, bot: BotSpec, spec: TriggerSpec) -> dict[str, Any]:
    return {
        "bot": bot,
        "spec": spec,
        "summary": viewing.summary(tx, visit.setup, bot, spec),
        "trigger": tx.triggers.first(bot=bot.id, name=spec.id, is_schedule=False),
    }


def _firings(tx: Transaction, trigger: Trigger | None, paging: Paging) -> dict[str, Any]:
    if trigger is None:
        return {"upcoming": [], "firings": []}
    timing, upcoming = Alarm(trigger).timing, list[datetime]()
    if trigger.next_at:
        upcoming = [trigger.next_at, *islice(timing.after(trigger.next_at), NEXT_FIRINGS - 1)]
    return {
        "upcoming": [(each, timing.spell(each)) for each in upcoming],
        "firings": tx.firings.newest(paging.part.stop, trigger_id=trigger.id)[paging.part],
    }
