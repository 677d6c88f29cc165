"""What a bot file may say about schedules."""

from datetime import datetime, timedelta
from typing import Annotated, Self, TypeAlias
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from botyard.common.timing import CatchUp, Timing, cron_line, interval
from botyard.common.words import Verdict
from botyard.definitions.fields import Duration, Id, Room, Spec, Zone

MAX_LATENESS = timedelta(hours=12)

Cron: TypeAlias = Annotated[str, AfterValidator(cron_line)]
Interval: TypeAlias = Annotated[str, AfterValidator(interval)]


def _date_and_time(text: str) -> str:
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError(f"'{text}' is not a date and time. Write it like 2030-01-31T13:00.") from None


class ScheduleSpec(Spec):
    id: Id
    enabled: bool = True
    prompt: str | None = Field(None, min_length=1)
    """What the agent is asked at each firing."""
    text: str | None = Field(None, min_length=1)
    """Posted as it is, with no model."""
    cron: Cron | None = None
    """Minute, hour, day, month and weekday."""
    every: Interval | None = None
    at: Annotated[str, AfterValidator(_date_and_time)] | None = None
    """Once, at this date and time."""
    timezone: Zone | None = None
    """Default: the bot's."""
    to: Room | None = None
    """`CHANNEL:ROOM`, `CHANNEL:ROOM/THREAD` or `CHANNEL:@PERSON`. Default: the first owner."""
    agent: Id | None = None
    permissions: dict[str, Verdict] = {}
    """For this schedule's runs, going before the agent's."""
    catch_up: CatchUp = "one"
    """How many of the firings missed while the yard was down are run."""
    max_lateness: Duration = MAX_LATENESS
    """A recurring firing that is later than this is dropped."""

    def timing(self, bot_zone: ZoneInfo, now: datetime) -> Timing:
        zone = ZoneInfo(self.timezone) if self.timezone else bot_zone
        if self.at:
            moment = datetime.fromisoformat(self.at)
            return Timing("at", moment.replace(tzinfo=moment.tzinfo or zone).isoformat(), zone, now)
        return Timing("cron" if self.cron else "every", self.cron or self.every or "", zone, now)

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if (self.prompt is None) == (self.text is None):
            raise ValueError("needs exactly one of 'prompt' and 'text'")
        if [self.cron, self.every, self.at].count(None) != 2:
            raise ValueError("needs exactly one of 'cron', 'every' and 'at'")
        return self
