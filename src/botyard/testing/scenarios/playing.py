"""Taking a scenario's steps, one exchange at a time."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from botyard.common.durations import spell_duration
from botyard.common.names import suggest
from botyard.common.words import Address
from botyard.testing.clock import ManualClock
from botyard.testing.scenarios import expectations, rest, triggers, workspaces
from botyard.testing.scenarios.cast import Cast
from botyard.testing.scenarios.journal import Journal
from botyard.testing.scenarios.platforms import Person
from botyard.testing.scenarios.replies import Live, Replies
from botyard.testing.scenarios.scenario import Exchange, Failure, Line, Scenario
from botyard.testing.scenarios.served import stand_ins
from botyard.testing.scenarios.spec import Crash, Fire, PutFile, Speech, Wait
from botyard.testing.scenarios.stage import Mishap, Stage
from botyard.testing.server import until
from botyard.tools import all_tools

PATIENCE_S = 90
"""Longer than a tool's default time limit."""
LIVE_PATIENCE_S = 900


class Player:
    def __init__(
        self,
        scenario: Scenario,
        stage: Stage,
        clock: ManualClock,
        cast: Cast,
        replies: Replies,
        journal: Journal,
    ) -> None:
        self._scenario = scenario
        self._stage = stage
        self._clock = clock
        self._cast = cast
        self._replies = replies
        self._journal = journal
        self._chat: Address | None = None

    async def play(self) -> None:
        await self._start()
        for exchange in self._scenario.exchanges():
            try:
                await self._exchange(exchange)
            except Failure as failure:
                failure.line = failure.line or (exchange.action.number if exchange.action else None)
                raise
        self._check_mishaps_struck(self._stage.mishaps)
        for platform in self._cast.platforms.values():
            if violations := platform.violations():
                raise Failure(f"The platform refused a request: {'; '.join(violations)}")
        self._replies.finish()

    async def _exchange(self, exchange: Exchange) -> None:
        stage, replies = self._stage, [line for line in exchange.lines if line.key == "model"]
        self._journal.begin()
        self._replies.begin(replies)
        for mishap in stage.mishaps:
            mishap.after_replies = 0
        for position, line in enumerate(exchange.lines):
            if line.key == "stubs":
                stage.stubs |= line.value
            elif line.is_mishap:
                above = sum(each.key == "model" for each in exchange.lines[:position])
                stage.mishaps.append(Mishap(line, 0 if isinstance(self._replies, Live) else above))
        try:
            if exchange.action:
                await self._act(exchange.action)
                await self._settle()
        finally:
            await self._complete_journal()
        paths = [line.value.path for line in exchange.lines if line.key == "file"]
        self._journal.seen.files = await workspaces.texts(stage.yard, self._journal.workspace, paths)
        expectations.check(exchange.lines, self._journal.seen, self._replies.request_for)
        self._replies.end()

    def _check_mishaps_struck(self, mishaps: list[Mishap]) -> None:
        for mishap in mishaps:
            lacking = {
                "model": "the model was not asked",
                "tool": "no tool ran, but for any that is part of the runtime and cannot be interrupted",
                "send": "the bot sent nothing",
            }[mishap.during]
            raise Failure(f"This never happened, because from here on {lacking}.", mishap.line.number)

    async def _act(self, action: Line) -> None:
        match action.value:
            case Wait(duration=duration):
                self._journal.note("wait", spell_duration(duration))
                await self._advance(duration)
            case Crash() as crash:
                self._stage.crash(crash)
            case Fire() as fire:
                self._journal.note("trigger", f"{fire.id} {fire.payload}".strip())
                await triggers.set_off(self._stage.yard, self._scenario.bot, fire)
            case PutFile() as file:
                self._journal.note("workspace", f"{file.path} is {'deleted' if file.delete else 'written'}.")
                await workspaces.put(self._stage.yard, self._journal.workspace, file)
            case Speech() as speech:
                await self._speak(self._cast.people[action.key], speech)

    async def _speak(self, person: Person, speech: Speech) -> None:
        taken_in, platform = self._stage.taken_in, self._cast.platforms[person.channel]
        before = len(taken_in)
        group = self._cast.group(speech.room, person.channel) if speech.room else None
        if group and group.channel != person.channel:
            raise Failure(f"{person.name} is on {person.channel}, and {speech.room} is on {group.channel}.")
        if speech.press:
            await self._press(person, speech.press, speech.room)
        else:
            where = f" in {speech.room}{'' if speech.mention else ', no mention'}" if group else ""
            self._journal.note(person.name + where, speech.say or "")
            place = await platform.say(
                person, speech.say or "", group.place if group else None, speech.mention
            )
            if group and speech.mention:
                group.place = place
        await self._until(lambda: len(taken_in) > before, lambda: "the channel did not pass the message on")
        place = list(taken_in.values())[before]
        self._chat = Address(self._scenario.bot, person.channel, place.room, place.thread)

    async def _press(self, person: Person, label: str, room: str | None) -> None:
        visible = [
            each
            for each in reversed(self._journal.posts())
            if each.channel == person.channel
            and (each.to == room if room else each.to == person.name or self._cast.is_group(each.to))
        ]
        for posted in visible:
            if any(button.label == label for button in posted.post.buttons):
                self._journal.note(person.name, f"presses [{label}]")
                direct = posted.to == person.name
                return await self._cast.platforms[person.channel].press(person, posted.post, label, direct)
        labels = [button.label for each in visible for button in each.post.buttons]
        raise Failure(f"{person.name} can see no button '{label}'. {suggest(label, labels)}")

    async def _advance(self, duration: timedelta) -> None:
        """Stop at each moment when something is due, and let all that follows from it happen."""
        end = self._clock.now() + duration
        while self._clock.now() < end:
            due = await self._stage.yard.store.read(lambda tx: rest.next_moment(tx, self._cast.platforms))
            self._move_to(min(due or end, end))
            await self._stage.yard.tick()
            await self._settle()

    def _move_to(self, moment: datetime) -> None:
        self._clock.advance(max((moment - self._clock.now()).total_seconds(), 0))
        zone = self._stage.yard.setup().bot(self._scenario.bot).zone
        self._journal.note("clock", f"{self._clock.now().astimezone(zone):%a %Y-%m-%d %H:%M:%S}")

    async def _start(self) -> None:
        await self._stage.start()
        await self._until(
            lambda: self._stage.process.is_dead or self._stage.connected == self._cast.platforms.keys(),
            lambda: "a channel did not connect",
        )

    async def _settle(self) -> None:
        await self._come_to_rest()
        while await workspaces.a_watch_ends(self._stage.yard):
            await self._come_to_rest()

    async def _come_to_rest(self) -> None:
        """Wait until the yard is at rest, starting it again whenever it crashes."""
        stage, pending = self._stage, "the yard did not come to rest"

        async def at_rest() -> bool:
            nonlocal pending
            # As a write, so that the events of every earlier commit have been heard.
            found = await stage.yard.store.write(lambda tx: rest.unfinished(tx, self._cast.platforms))
            pending = found or pending
            return found is None or stage.process.is_dead

        while True:
            await self._until(at_rest, lambda: pending)
            if (crash := stage.crashed) is None:
                return
            await stage.stop()
            if crash.down_for:
                self._move_to(self._clock.now() + crash.down_for)
            await self._start()

    async def _until(
        self, condition: Callable[[], bool | Awaitable[bool]], why_not: Callable[[], str]
    ) -> None:
        patience = LIVE_PATIENCE_S if isinstance(self._replies, Live) else PATIENCE_S
        try:
            await until(lambda: self._stage.failure is not None or condition(), patience)
        except TimeoutError:
            raise Failure(f"Gave up after {patience} s of real time: {why_not()}.") from None
        if self._stage.failure:
            raise self._stage.failure

    async def _complete_journal(self) -> None:
        catalog = self._stage.yard.setup().catalog
        tools = [*all_tools(catalog), *stand_ins(self._scenario.served, catalog)]
        await self._stage.yard.store.read(lambda tx: self._journal.complete(tx, tools, self._chat))
