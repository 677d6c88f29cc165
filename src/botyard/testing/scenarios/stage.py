"""A yard whose platforms, model and tools answer to a scenario."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from math import ceil
from pathlib import Path
from typing import Any

from botyard.channel import Channel, Host, Incoming, Outgoing, Place
from botyard.common.clock import Clock
from botyard.common.durations import spell_duration
from botyard.models.contract import ModelError, Progress, Request, Response
from botyard.runtime.setup import Setup
from botyard.store.records import Event
from botyard.testing.platform import Fault
from botyard.testing.scenarios.cast import PLUGIN, Cast, changed
from botyard.testing.scenarios.copies import Copy
from botyard.testing.scenarios.journal import Journal
from botyard.testing.scenarios.observed import Posted
from botyard.testing.scenarios.process import Process, StagedSetup, hang
from botyard.testing.scenarios.replies import Made, Replies
from botyard.testing.scenarios.scenario import Failure, Line, Scenario
from botyard.testing.scenarios.served import StandInServers
from botyard.testing.scenarios.spec import Crash, RateLimit
from botyard.testing.scenarios.tools import intercepted, run_or_stub
from botyard.testing.scenarios.wire import Wire
from botyard.testing.scenarios.workspaces import kept_in
from botyard.testing.script import SUMMARY, ScriptedModel
from botyard.tools import AnyTool, Arguments, Scope, ToolContext
from botyard.yard import Yard


@dataclass
class Mishap:
    line: Line
    after_replies: int
    """How many of its exchange's model replies come before it."""

    @property
    def during(self) -> str:
        return str(self.line.value.during) if self.line.key == "crash" else "send"


@dataclass(frozen=True)
class _Model:
    answer: Callable[[Request], Awaitable[Response]]
    calls_tools: bool
    name: str = "scenario"
    notice: None = None

    async def warm_up(self, progress: Progress) -> None:
        """There is nothing to load."""

    async def respond(self, request: Request, progress: Progress) -> Response:
        return await self.answer(request)


class Stage:
    yard: Yard
    process: Process

    def __init__(
        self, scenario: Scenario, copy: Copy, clock: Clock, cast: Cast, replies: Replies, journal: Journal
    ) -> None:
        self.stubs = dict(scenario.stubs)
        self.mishaps: list[Mishap] = []
        self.failure: Failure | None = None
        self.crashed: Crash | None = None
        self.connected: set[str] = set()
        self.taken_in: dict[tuple[str, str], Place] = {}
        """Where each event that the yard has been given belongs, by channel and key."""
        self._scenario = scenario
        self._copy = copy
        self._clock = clock
        self._cast = cast
        self._replies = replies
        self._journal = journal
        self._databases = (copy.folder / f"life-{life}" / "botyard.db" for life in count())
        self._database: Path = next(self._databases)
        self._posts_noted = dict.fromkeys(cast.platforms, 0)

    async def start(self) -> None:
        process = self.process = Process(self._clock, self._database)
        self.crashed, self.connected = None, set()
        self.yard = Yard(
            self._copy.folder,
            clock=process,
            models=ScriptedModel(),
            files=self._copy.files(self._scenario.env),
            plugins=dict.fromkeys(self._cast.platforms, PLUGIN),
            adapt=partial(self._adapted, process),
        )
        await process.resources.enter_async_context(self.yard)
        process.resources.enter_context(self.yard.store.subscribed(partial(self._hear, process)))
        await process.resources.enter_async_context(self.yard.serving())

    async def stop(self) -> None:
        self.process.kill()
        await self.process.resources.aclose()

    def crash(self, crash: Crash) -> None:
        during = {"model": "a model request", "tool": "a tool", "send": "a send"}.get(crash.during or "")
        down = f", and is down for {spell_duration(crash.down_for)}" if crash.down_for else ""
        self._journal.note("crash", f"The process dies{f' during {during}' if during else ''}{down}.")
        self._database, self.crashed = next(self._databases), crash
        self.process.crash(leaving=self._database)

    # What a `Wire` tells and asks.

    def introduce(self, channel: str, event: Incoming) -> Incoming:
        """A fake numbers its people, and the scenario has names for them."""
        if event.direct:
            self._cast.note_direct_chat(channel, event.sender.id, event.place)
        name = self._cast.person_name(channel, event.sender.id)
        return replace(event, sender=replace(event.sender, name=name))

    def heard(self, channel: str, event: Incoming) -> None:
        self.taken_in.setdefault((channel, event.key), event.place)

    def opened_direct_chat(self, channel: str, person: str, place: Place) -> None:
        self._cast.note_direct_chat(channel, person, place)

    async def send(self, channel: str, send: Callable[[Outgoing], Awaitable[str]], message: Outgoing) -> str:
        mishap, platform = self._strikes("send"), self._cast.platforms[channel]
        try:
            if mishap and not isinstance(mishap, Crash):
                return await platform.send_into(self._fault(mishap), send, message)
            message_id = await send(message)
        finally:
            for post in platform.posts[self._posts_noted[channel] :]:
                self._journal.posted(Posted(channel, self._cast.name_of(channel, post.place), post))
                self._posts_noted[channel] += 1
        if mishap:
            self.crash(mishap)
            await hang()
        return message_id

    def _fault(self, mishap: Any) -> Fault:
        if isinstance(mishap, RateLimit):
            self._journal.note("platform", f"429: retry after {spell_duration(mishap.retry_after)}.")
            return Fault("rate_limit", ceil(mishap.retry_after.total_seconds()))
        self._journal.note("platform", f"The connection drops {mishap.when} the message is stored.")
        return Fault("drop_after" if mishap.when == "after" else "drop_before")

    async def _respond(self, process: Process, scope: Scope, request: Request) -> Response:
        if request.is_summary:  # It takes none of the scenario's lines.
            await _unless_dead(process)
            self._journal.note(f"model ({scope.agent_id})", "(summarises the conversation)")
            return Made().response(SUMMARY, [])
        if not process.is_dead and (crash := self._strikes("model")):
            self.crash(crash)
        await _unless_dead(process)
        who, offers = f"model ({scope.agent_id})", self._journal.seen.offers
        try:
            response = await self._replies.respond(scope, request)
        except Failure as failure:
            self.failure = self.failure or failure
            await hang()
        except ModelError:
            offers.append([tool.name for tool in request.tools])
            self._journal.note(who, "(fails)")
            raise
        offers.append([tool.name for tool in request.tools])
        calls = [f"calls {call.name} {call.arguments}" for call in response.reply.calls]
        self._journal.note(who, "\n".join([response.reply.text, *calls]).strip())
        return response

    async def _run_tool(
        self, process: Process, tool: AnyTool, context: ToolContext, arguments: Arguments
    ) -> Any:
        await _unless_dead(process)
        try:
            return await run_or_stub(self.stubs, tool, context, arguments)
        except Failure as failure:
            self.failure = self.failure or failure
            await hang()
        finally:
            # The worst moment: the tool has had its effect, and nothing on disk says so.
            if not (process.is_dead or self.failure) and (crash := self._strikes("tool")):
                self.crash(crash)

    def _strikes(self, during: str) -> Any:
        """The step that says what goes wrong now, if there is one."""
        for mishap in self.mishaps:
            if mishap.during == during and mishap.after_replies <= len(self._journal.seen.offers):
                self.mishaps.remove(mishap)
                return mishap.line.value
        return None

    def _hear(self, process: Process, event: Event) -> None:
        if event.kind == "channel.ready":
            self.connected.add(event.details["channel"])
        elif not process.is_dead:
            self._journal.hear(event)

    def _adapted(self, process: Process, setup: Setup) -> Setup:
        def adapter(channel: str) -> Callable[[Host, list[str]], Channel[Any]]:
            platform = self._cast.platforms[channel]
            return lambda host, allow: Wire(
                channel, partial(platform.adapter, allow=allow), host, process, self
            )

        def model_for(scope: Scope) -> _Model:
            return _Model(partial(self._respond, process, scope), self._replies.calls_tools(scope))

        bots = {
            bot_id: self._cast.under_test(bot, adapter)
            if bot_id == self._scenario.bot
            else self._cast.bystander(bot)
            for bot_id, bot in setup.bots.items()
        }
        folder = self._copy.folder / "workspaces"  # Unlike the database, it is the same in every life.
        bots = {name: changed(bot, workspaces=kept_in(folder, bot.workspaces)) for name, bot in bots.items()}
        default = bots[setup.default.id]
        search = default.yard.search  # Keywords rank alike everywhere, and need no download.
        search = changed(search, embeddings=search.embeddings and "embeddings" in search.model_fields_set)
        bots[default.id] = changed(
            default, yard=changed(default.yard, database=f"sqlite:///{process.database}", search=search)
        )
        return StagedSetup(
            bots,
            intercepted(setup.catalog, partial(self._run_tool, process)),
            setup.models,
            StandInServers(self._scenario.served),
            setup.rego,
            model_for=model_for,
            guests=frozenset(person.principal for person in self._cast.having("guest")),
        )


async def _unless_dead(process: Process) -> None:
    if process.is_dead:
        await hang()
