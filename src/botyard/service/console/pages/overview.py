"""The yard at a glance: its files, queue, bots, channels and spending."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import TypeAlias

from fastapi import APIRouter, Response

from botyard.common.words import OPERATOR, TERMINAL, Role, Surface
from botyard.definitions.bots import BotSpec
from botyard.runtime.caps import Cap, caps_on, local_midnight
from botyard.runtime.inbox import UNATTENDED
from botyard.runtime.setup import Setup
from botyard.service.console.charts import Chart
from botyard.service.console.rendering import usd
from botyard.service.console.visit import Visit, Visiting
from botyard.store import Transaction, gauges
from botyard.store.gauges import Spent
from botyard.tools import Scope

Days: TypeAlias = dict[date, dict[str, Spent]]

DAYS = 30
DAY = timedelta(days=1)

router = APIRouter()


@dataclass(frozen=True)
class Today:
    """From the bot's own midnight, as its caps count."""

    spent: Spent | None
    caps: list[Cap]


@router.get("/")
async def overview(visit: Visiting) -> Response:
    bots, health = visit.setup.bots, visit.yard.links.health
    days = await _days(visit)
    return visit.page(
        "overview.html",
        problems=visit.yard.problems,
        queue=await visit.read(lambda tx: gauges.queue(tx, uncarried=(TERMINAL, UNATTENDED))),
        bots=bots.values(),
        channels={bot.id: {name: health(bot, name) for name in bot.channels} for bot in bots.values()},
        today=await visit.read(lambda tx: {bot.id: _today(tx, bot) for bot in bots.values()}),
        dollars=Chart(_amounts(days, "usd"), usd),
        tokens=Chart(_amounts(days, "unpriced_tokens"), "{:,.0f}".format),
    )


def _today(tx: Transaction, bot: BotSpec) -> Today:
    midnight = local_midnight(tx.now, bot)
    caps = caps_on(tx, Scope(bot, bot.id, Surface.CHAT, Role.OWNER), OPERATOR)
    return Today(gauges.spent(tx, [bot.id], midnight, midnight + DAY).get(bot.id), list(caps))


async def _days(visit: Visit) -> Days:
    """This page is loaded at every change, so the days that are over are summed only once an hour."""
    setup, state = visit.setup, visit.request.app.state
    now = visit.yard.clock.now().astimezone(setup.default.zone)
    today = now.date()
    version: Hashable = (today, now.hour, now.tzinfo, *setup.bots)
    summed, past = getattr(state, "past_spending", (None, {}))
    if summed != version:
        over = [today - ago * DAY for ago in range(DAYS - 1, 0, -1)]
        past = await visit.read(lambda tx: {day: _spent_on(tx, setup, day) for day in over})
        state.past_spending = (version, past)
    return {**past, today: await visit.read(lambda tx: _spent_on(tx, setup, today))}


def _spent_on(tx: Transaction, setup: Setup, day: date) -> dict[str, Spent]:
    start = datetime.combine(day, time(), setup.default.zone)
    return gauges.spent(tx, list(setup.bots), start, start + DAY)


def _amounts(days: Days, unit: str) -> dict[date, dict[str, float]]:
    return {day: {bot: getattr(each, unit) for bot, each in bots.items()} for day, bots in days.items()}
