"""When a schedule fires."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from difflib import get_close_matches
from functools import cache
from itertools import count, islice, pairwise
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from botyard.common.durations import LONGEST, parse_duration

TimingKind: TypeAlias = Literal["cron", "every", "at"]
CatchUp: TypeAlias = Literal["one", "all", "none"]

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Timing:
    kind: TimingKind
    value: str
    """A cron line, a duration, or a time with its offset."""
    zone: ZoneInfo
    start: datetime
    """Where the intervals of `every` are counted from."""

    def after(self, moment: datetime) -> Iterator[datetime]:
        """The later firings, in UTC, which unlike local time never repeats."""
        for firing in self._candidates(moment):
            if (firing := firing.astimezone(UTC)) > moment:
                yield (moment := firing)

    def shortest_gap(self) -> timedelta | None:
        """Among enough firings to show a cron line's pattern. A one-off has none."""
        firings = islice(self.after(self.start), 200)
        return min((later - earlier for earlier, later in pairwise(firings)), default=None)

    def spell(self, moment: datetime) -> str:
        local = moment.astimezone(self.zone)
        return f"{local:%a %Y-%m-%d %H:%M}{f':{local:%S}' if local.second else ''} {self.zone}"

    def __str__(self) -> str:
        return "once" if self.kind == "at" else f"{self.kind} {self.value}"

    def _candidates(self, moment: datetime) -> Iterator[datetime]:
        if self.kind == "at":
            return iter([datetime.fromisoformat(self.value)])
        if self.kind == "every":
            interval = parse_duration(self.value)
            return (
                self.start + interval * number for number in count(max((moment - self.start) // interval, 1))
            )
        return CronSim(self.value, moment.astimezone(self.zone))


def zone_name(name: str) -> str:
    """A time zone's IANA name, however it was capitalised."""
    if name.lower() not in _zones():
        known = {key.rpartition("/")[2]: zone for key, zone in sorted(_zones().items())} | _zones()
        near = get_close_matches(name.lower(), known, n=1, cutoff=0.8)
        advice = f"Did you mean '{known[near[0]]}'?" if near else "Write one like Europe/Oslo."
        raise ValueError(f"'{name}' is not an IANA time zone. {advice}")
    return _zones()[name.lower()]


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def cron_line(text: str) -> str:
    line = " ".join(_MACROS.get(text.strip().lower(), text).split())
    if len(line.split()) != 5:
        raise ValueError(
            f"'{text}' is not a cron line. Write five fields: minute, hour, day, month, weekday."
        )
    try:
        CronSim(line, datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(f"'{text}' is not a cron line: {str(error).lower()}.") from None
    return line


def interval(text: str) -> str:
    if parse_duration(text) < timedelta(seconds=1):
        raise ValueError(f"'{text}' is too short an interval.")
    return text.strip()


def parse_moment(text: str, zone: ZoneInfo, now: datetime) -> datetime:
    """An ISO date and time, local unless it has an offset, or a time of day meaning the next such."""
    try:
        if re.fullmatch(r"\d{1,2}:\d\d(:\d\d)?", text := text.strip()):
            of_day = time.fromisoformat(text if text[2] == ":" else f"0{text}")
            days = (now.astimezone(zone).date() + timedelta(days=ahead) for ahead in (0, 1))
            moments = (datetime.combine(day, of_day, zone).astimezone(UTC) for day in days)
            return next(moment for moment in moments if moment > now)
        moment = datetime.fromisoformat(text)
        moment = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"'{text}' is not a time. Write it like 2030-01-31T13:00, or 13:00.") from None
    if moment - now > LONGEST:
        raise ValueError(f"'{text}' is more than {LONGEST.days} days away.")
    return moment
