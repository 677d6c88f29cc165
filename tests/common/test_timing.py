from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botyard.common.durations import parse_duration
from botyard.common.timing import Timing, cron_line


def firings(cron, zone, after, count):
    start = datetime.fromisoformat(after)
    timing = Timing("cron", cron_line(cron), ZoneInfo(zone), start)
    return [
        each.astimezone(timing.zone).isoformat(timespec="minutes")
        for each in islice(timing.after(start), count)
    ]


@pytest.mark.parametrize("cron", ["0 9 * * 0", "0 9 * * 7", "0 9 * * sun"])
def test_day_zero_and_day_seven_are_sunday(cron):
    assert firings(cron, "UTC", "2030-01-07T12:00Z", 1) == ["2030-01-13T09:00+00:00"]


def test_either_day_field_is_enough():
    assert [each[:10] for each in firings("0 0 10 * 5", "UTC", "2030-01-07T12:00Z", 2)] == [
        "2030-01-10",
        "2030-01-11",
    ]


def test_a_repeated_hour_fires_once():
    expected = ["2030-10-27T02:30+02:00", "2030-10-28T02:30+01:00"]
    assert firings("30 2 * * *", "Europe/Oslo", "2030-10-26T12:00Z", 2) == expected
    assert firings("30 2 * * *", "Europe/Oslo", "2030-10-27T02:10+01:00", 1) == expected[1:]


def test_a_skipped_hour_loses_no_firing():
    assert firings("30 2 * * *", "Europe/Oslo", "2030-03-30T12:00Z", 2) == [
        "2030-03-31T03:00+02:00",
        "2030-04-01T02:30+02:00",
    ]
    assert firings("@daily", "Europe/Oslo", "2030-03-31T12:00Z", 1) == ["2030-04-01T00:00+02:00"]


@given(
    cron=st.sampled_from(["30 2 * * *", "0 0 * * *", "*/20 * * * *", "15 1-3 * * *", "0 * * * *"]),
    change=st.sampled_from(
        [
            ("Europe/Oslo", "2030-03-31T01:00Z"),
            ("Europe/Oslo", "2030-10-27T01:00Z"),
            ("America/New_York", "2030-11-03T06:00Z"),
            ("America/Santiago", "2030-09-08T04:00Z"),
        ]
    ),
    minutes=st.integers(-150, 150),
)
def test_a_restart_near_a_clock_change_sees_the_same_firings(cron, change, minutes):
    zone, at = ZoneInfo(change[0]), datetime.fromisoformat(change[1])
    timing, restart = Timing("cron", cron, zone, at), at + timedelta(minutes=minutes)
    unbroken = (each for each in timing.after(at - timedelta(days=1)) if each > restart)
    assert list(islice(timing.after(restart), 4)) == list(islice(unbroken, 4))


def test_an_interval_does_not_drift():
    start = datetime(2030, 1, 1, tzinfo=UTC)
    timing = Timing("every", "90m", ZoneInfo("UTC"), start)
    assert next(timing.after(start + timedelta(minutes=91))) == start + timedelta(hours=3)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1h30m", 5400), ("2 days", 172_800), ("1.5H", 5400)]
)
def test_durations(text, seconds):
    assert parse_duration(text).total_seconds() == seconds


@pytest.mark.parametrize(
    "text", ["", "10", "-5m", "1 month", "9" * 20_000, "99999d"], ids=lambda text: text[:8]
)
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="duration"):
        parse_duration(text)
