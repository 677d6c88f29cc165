"""Setting a scenario up, playing it and clearing away."""

import logging
import time
from contextlib import AsyncExitStack
from datetime import UTC
from typing import Literal, TypeAlias

from botyard.testing.clock import ManualClock
from botyard.testing.scenarios.cast import Cast
from botyard.testing.scenarios.copies import copied
from botyard.testing.scenarios.journal import Journal
from botyard.testing.scenarios.platforms import InMemory, Platform, behind_adapter
from botyard.testing.scenarios.playing import Player
from botyard.testing.scenarios.recordings import Playback, Recorder
from botyard.testing.scenarios.replies import Live, Replies, Script
from botyard.testing.scenarios.results import Result
from botyard.testing.scenarios.scenario import Failure, Scenario
from botyard.testing.scenarios.stage import Stage

ModelMode: TypeAlias = Literal["offline", "record", "live"]

NO_CHANNEL = "chat"
"""What people write through to a bot whose file has no channel."""


async def run_scenario(
    scenario: Scenario, *, channel: str | None = None, model: ModelMode = "offline"
) -> Result:
    """With a `channel`, everybody writes through its real adapter and its fake."""
    began, journal, failure = time.monotonic(), Journal(), None
    async with AsyncExitStack() as stack:
        logging.getLogger("botyard").addHandler(journal)
        stack.callback(logging.getLogger("botyard").removeHandler, journal)
        try:
            await _play(scenario, channel, model, journal, stack)
        except Failure as error:
            failure = error
        conversation = [(each.who, each.text) for each in journal.conversation]
    return Result(scenario, conversation, failure, time.monotonic() - began)


async def _play(
    scenario: Scenario, channel: str | None, model: ModelMode, journal: Journal, stack: AsyncExitStack
) -> None:
    copy = stack.enter_context(copied(scenario.root))
    clock = ManualClock(scenario.start.astimezone(UTC))
    platforms: dict[str, Platform] = (
        {channel: await behind_adapter(channel, clock, stack)}
        if channel is not None
        else {name: InMemory() for name in scenario.channels or [NO_CHANNEL]}
    )
    cast = Cast(scenario.people, platforms, replayed=channel is not None)
    replies = _replies(scenario, model)
    stack.push_async_callback(replies.close)
    stage = Stage(scenario, copy, clock, cast, replies, journal)
    stack.push_async_callback(stage.stop)
    await Player(scenario, stage, clock, cast, replies, journal).play()


def _replies(scenario: Scenario, model: ModelMode) -> Replies:
    if model == "live":
        return Live(scenario.root)
    if scenario.is_scripted:
        return Script()
    return Recorder(scenario) if model == "record" else Playback(scenario)
