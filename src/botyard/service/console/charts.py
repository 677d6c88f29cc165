"""Lays out a chart of stacked bars, in percent, so that it stretches while its text keeps its size."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from math import floor, log10

COLOURS = 6
OTHERS = "other bots"
"""With a space, which no bot's id has."""


@dataclass(frozen=True)
class Bar:
    day: date
    series: str
    amount: float
    x: float
    y: float
    height: float


@dataclass(frozen=True)
class Chart:
    days: Mapping[date, Mapping[str, float]]
    """The oldest first, each with its amounts by bot."""
    words: Callable[[float], str]

    @property
    def total(self) -> float:
        return sum(sum(amounts.values()) for amounts in self.days.values())

    @property
    def peak(self) -> tuple[date, float]:
        return max(((day, sum(each.values())) for day, each in self.days.items()), key=lambda each: each[1])

    @property
    def top(self) -> float:
        """A round number, whose half is round too."""
        highest = self.peak[1]
        power = 10.0 ** floor(log10(highest))
        return next(step * power for step in (1, 2, 3, 4, 6, 8, 10, 20) if step * power >= highest)

    @property
    def series(self) -> dict[str, float]:
        """With their totals. The smallest share the last colour, if there are too few."""
        totals = sum(map(Counter, self.days.values()), Counter[str]())
        named: dict[str, float] = dict(sorted(totals.most_common(COLOURS - (len(totals) > COLOURS))))
        return named if len(named) == len(totals) else named | {OTHERS: self.total - sum(named.values())}

    @property
    def slot(self) -> float:
        return 100 / len(self.days)

    def bars(self) -> Iterator[Bar]:
        series, top = self.series, self.top
        for position, (day, amounts) in enumerate(self.days.items()):
            y, others = 100.0, sum(amount for bot, amount in amounts.items() if bot not in series)
            for name in series:
                if amount := others if name == OTHERS else amounts.get(name):
                    height = 100 * amount / top
                    y -= height
                    yield Bar(day, name, amount, position * self.slot, y, height)
