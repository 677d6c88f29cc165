import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Self, TypeAlias

from botyard.channel import ChannelPlugin
from botyard.common.clock import Clock
from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.common.names import suggest
from botyard.common.words import OPERATOR, TERMINAL, Address, Pick, Role, Surface
from botyard.definitions import Problem
from botyard.models import Models
from botyard.models.contract import ModelError, ModelSource, Progress
from botyard.resources import Resources
from botyard.runtime import sessions
from botyard.runtime.addresses import TERMINAL_ROOM
from botyard.runtime.cluster.leases import Leases
from botyard.runtime.courier import Courier
from botyard.runtime.dispatcher import Dispatcher, Show
from botyard.runtime.facilities import Facilities
from botyard.runtime.links import Links
from botyard.runtime.listener import Listener
from botyard.runtime.locks import TurnLocks
from botyard.runtime.machines.gate import Gate
from botyard.runtime.picks import check_picks
from botyard.runtime.scheduler import Scheduler
from botyard.runtime.schedules.from_files import match_files
from botyard.runtime.servers import Servers
from botyard.runtime.setup import Setup
from botyard.runtime.streaming.presence import Presence
from botyard.runtime.terminal import Terminal
from botyard.runtime.triggers.webhooks import Webhooks
from botyard.store import Store, StoreError, Transaction, database_at
from botyard.store.records import Conversation, Input
from botyard.tools import Scope
from botyard.toolsets.knowledge import follow_folders
from botyard.toolsets.served import serve
from botyard.yard.current import Current
from botyard.yard.files import Files, channel_plugins

Door: TypeAlias = Links | Webhooks | Gate
"""A way into a yard that is being served."""

RELOAD_POLL_S = 1

log = get_logger(__name__)


class Yard:
    """One deployment: a folder with bot.yaml, and its database.

    Making one loads and checks the files. `async with` opens the database.
    """

    store: Store
    facilities: Facilities
    listener: Listener
    """While it is serving, like the two below."""
    links: Links
    presence: Presence

    def __init__(
        self,
        root: str | Path = ".",
        *,
        environ: Mapping[str, str] | None = None,
        clock: Clock | None = None,
        models: ModelSource | None = None,
        files: Files | None = None,
        plugins: Mapping[str, ChannelPlugin] | None = None,
        adapt: Callable[[Setup], Setup] = lambda setup: setup,
    ) -> None:
        """The keywords are for tests. `adapt` may change what the files say before it is used."""
        self.root = Path(root).resolve()
        self.clock = clock or Clock()
        self._plugins = plugins
        self._env: dict[str, str] = {}
        self._models = models or Models(self._env, self.clock, self.root)
        self._servers = Servers(serve)
        self._files = files or Files(self.root, os.environ if environ is None else environ)
        self._current = Current(
            self._files,
            self._env,
            lambda loaded: adapt(
                Setup(loaded.bots, loaded.catalog, self._models, self._servers, loaded.rego)
            ),
        )
        self._database = database_at(self.setup().default.yard.database, self.root)
        self._files.use_database(self._database)
        self._resources = Resources(self._files)
        self._scheduler: Scheduler | None = None

    async def __aenter__(self) -> Self:
        self.store = Store(self._database, self.clock)
        self._locks = TurnLocks.of(self.store)
        self.facilities = Facilities(
            self.store,
            self.clock,
            self._env,
            self.root,
            self._files.code,
            self._database.state_folder,
            self._resources,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._servers.keep_only(())
        await self.facilities.close()
        await self._models.close()
        self._files.close()
        await self.store.close()

    def setup(self) -> Setup:
        return self._current.setup()

    @property
    def warnings(self) -> list[Problem]:
        return self._current.warnings

    @property
    def problems(self) -> list[Problem]:
        """Of the files as they are now. While one is an error, the last good version is in force."""
        return self._current.problems

    def file_of(self, bot: str) -> Path | None:
        """None for a bot whose home is the database."""
        written = self._files.load().definitions.bots.get(bot)
        return written.path if written and written.path.is_file() else None

    def scope(
        self, bot: str | None = None, agent: str | None = None, surface: Surface = Surface.CHAT
    ) -> Scope:
        """An agent as the operator would meet it."""
        spec = self.setup().bot(bot)
        if agent is not None and agent not in spec.roster:
            raise BotyardError(f"{spec.id} has no agent '{agent}'. {suggest(agent, spec.roster)}")
        return Scope(spec, agent or spec.id, surface, Role.OWNER, kind=surface.value)

    async def run(self) -> None:
        """Serve every bot until cancelled."""
        async with self.serving():
            await asyncio.Event().wait()

    def serving(self) -> AbstractAsyncContextManager[None]:
        """Serve every bot meanwhile. On leaving, running turns finish and their replies are sent."""
        return self.store.leavable(self._serving())

    @asynccontextmanager
    async def _serving(self) -> AsyncIterator[None]:
        listener = self.listener = Listener(self.setup().default.yard)
        leases = Leases(self.store)
        links = Links(
            self.store, self.clock, self.setup, self._plugins or channel_plugins(), listener, leases
        )
        webhooks = Webhooks(self.facilities, self.setup, listener)
        gate = Gate(self.facilities, self.setup, listener)
        self.links, self.facilities.connected = links, links.connected
        presence = self.presence = Presence(self.store, self.clock, self.setup, links.connected, links.held)
        courier = Courier(self.store, self.clock, self.setup, links.held, presence.previews)
        async with (
            self._locks.as_server(),
            aclosing(listener),
            leases.running(),
            links.running(),
            webhooks.running(),
            gate.running(),
            presence.running(),
            courier.running(),
            self._working(presence.shown, doors=(links, webhooks, gate)),
        ):
            yield

    def attending(
        self, terminal: Terminal, progress: Progress | None = None
    ) -> AbstractAsyncContextManager[None]:
        """Meanwhile, run the terminal's turns in this process, unless a `botyard run` is there to."""

        @contextmanager
        def show(conversation: Conversation, taken: Input) -> Iterator[Progress]:
            is_followed = conversation.parent_id is None and conversation.reports_to is None
            watched = conversation.address == terminal.address and is_followed
            yield progress if progress and watched else Progress()

        return self.store.leavable(self._locks.standing_in(lambda: self._working(show, channel=TERMINAL)))

    def terminal(self, bot: str | None = None, room: str = TERMINAL_ROOM) -> Terminal:
        return Terminal(self.store, self.setup, Address(self.setup().bot(bot).id, TERMINAL, room))

    async def ask(self, text: str, bot: str | None = None) -> str:
        """Say something in the operator's chat with a bot, and return what it answers."""
        terminal = self.terminal(bot)
        async with self.attending(terminal):
            return "\n\n".join(post.text for post in (await terminal.ask(text)).posts)

    async def start_session(
        self,
        agent: str,
        prompt: str,
        bot: str | None = None,
        *,
        attended: bool = False,
        picks: tuple[Pick, ...] = (),
        workspace: str | None = None,
        template: str | None = None,
    ) -> Conversation:
        """The agent is looked for in `bot`, or else in the default bot and then among the bots."""
        if bot is None and agent not in self.setup().default.roster and agent in self.setup().bots:
            bot = agent
        scope = self.scope(bot, agent, Surface.SESSION)
        await check_picks(self.setup(), self.facilities, scope, picks)
        return await self.store.write(
            lambda tx: sessions.start_session(
                tx,
                self.setup(),
                scope.bot.id,
                agent,
                prompt,
                OPERATOR,
                attended=attended,
                picks=picks,
                workspace=workspace,
                template=template,
            )
        )

    async def tick(self) -> None:
        """Fire what is due by the yard's clock. Only a test that moves the clock needs to call this."""
        if self._scheduler:
            await self._scheduler.tick(self.clock.now())

    async def warm_up(self, scope: Scope, progress: Progress) -> str | None:
        """Get an agent's model ready, and return whatever the operator should know about it."""
        model = self.setup().model(scope)
        try:
            await model.warm_up(progress)
        except ModelError as error:
            return error.detail or str(error)
        return model.notice

    @property
    def is_served(self) -> bool:
        return self._locks.is_served()

    @asynccontextmanager
    async def _working(
        self, show: Show, *, channel: str | None = None, doors: Sequence[Door] = ()
    ) -> AsyncIterator[None]:
        dispatcher = Dispatcher(self.facilities, self.setup, show, channel)
        self._scheduler = Scheduler(self.facilities, self.setup, channel)

        async def follow_files(applied: Setup) -> None:
            while True:
                await asyncio.sleep(RELOAD_POLL_S)
                if (latest := self.setup()) is not applied:
                    try:
                        await self._apply(latest, doors)
                        await self._servers.keep_only(latest.mounts())
                        await dispatcher.look_for_work()
                    except StoreError:
                        continue
                    except BotyardError as error:
                        log.error("%s", error)
                    applied = latest

        setup = self.setup()
        await self._apply(setup, doors)
        async with dispatcher.running(), self._scheduler.running():
            following = asyncio.create_task(follow_files(setup))
            try:
                yield
            finally:
                following.cancel()

    async def _apply(self, setup: Setup, doors: Sequence[Door]) -> None:
        """Bring the database and the channels into line with the files."""
        await self.store.write(lambda tx: self._match_database(tx, setup))
        for door in doors:
            await door.match_setup()
        if doors:
            follow_folders(self.facilities, setup)

    def _match_database(self, tx: Transaction, setup: Setup) -> None:
        for bot in setup.bots.values():
            if bot.renamed_from:
                tx.rename_bot(bot.renamed_from, bot.id)
        match_files(tx, setup)
        self._resources.note_versions(tx)
