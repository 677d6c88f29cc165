"""Durations as people write them: `90s`, `10m`, `2h`, `1d`, `1h30m`."""

import re
from datetime import timedelta

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_TERM = re.compile(
    r"(\d{1,12}(?:\.\d{1,9})?)\s*(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)\s*"
)
LONGEST = timedelta(days=3_650)


def parse_duration(text: str) -> timedelta:
    spelled = text.strip().lower()
    if not 0 < len(spelled) <= 40 or _TERM.sub("", spelled):
        raise ValueError(
            f"'{text[:40]}' is not a duration. Write a number and a unit, like 90s, 10m, 2h or 1d."
        )
    seconds = sum(float(count) * _SECONDS[unit[0]] for count, unit in _TERM.findall(spelled))
    if seconds > LONGEST.total_seconds():
        raise ValueError(f"'{text}' is too long. The longest duration is {LONGEST.days}d.")
    return timedelta(seconds=seconds)


def spell_duration(duration: timedelta) -> str:
    left = round(duration.total_seconds())
    terms = []
    for unit in "dhms":
        count, left = divmod(left, _SECONDS[unit])
        if count:
            terms.append(f"{count}{unit}")
    return "".join(terms) or "0s"
