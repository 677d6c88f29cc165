"""The yard's one Chromium, and which pages are open in it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from playwright.async_api import Browser, Error

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.runtime.contexts import CallContext
from botyard.runtime.facilities import Facilities
from botyard.runtime.hosts import hosts_granted
from botyard.toolsets.browser import chromium
from botyard.toolsets.browser.profile import Profile
from botyard.toolsets.browser.steps import Session
from botyard.toolsets.browser.tab import Tab
from botyard.toolsets.browser.vault import Vault

MOST_PAGES = 12
IDLE = timedelta(minutes=15)
LONGEST_WAIT = timedelta(hours=24)
SWEEP_S = 60

log = get_logger(__name__)


class TabKey(NamedTuple):
    conversation: str
    session: Session


class ProfileKey(NamedTuple):
    bot: str
    hosts: frozenset[str] | None
    asks_as: str
    """Under `ask_first`, the tool that hosts are allowed for."""
    private_to: str | None
    """The conversation, for a session without logins."""


class Pool:
    def __init__(self, facilities: Facilities) -> None:
        self._facilities = facilities
        self._clock = facilities.clock
        self._tabs: dict[TabKey, Tab] = {}
        self._profiles: dict[ProfileKey, Profile] = {}
        self._chromium: chromium.Chromium | None = None
        self._stack = AsyncExitStack()
        self._changing = asyncio.Lock()
        self._sweeping = asyncio.create_task(self._sweep_forever())

    async def close(self) -> None:
        self._sweeping.cancel()
        async with self._changing:
            for key in list(self._tabs):
                await self._close_tab(key)
            await self._stop()

    async def peek(self, context: CallContext, session: Session) -> Tab | None:
        """The conversation's page, if it is open."""
        tab = self._tabs.get(TabKey(context.conversation_id, session))
        return tab if tab and tab.is_open and await self._was_last_here(context.conversation_id) else None

    @asynccontextmanager
    async def tab(self, context: CallContext, session: Session) -> AsyncIterator[Tab]:
        """The conversation's page, or else a blank one. It is not closed meanwhile."""
        # Shielded, so that a turn which is stopped leaves nothing half opened.
        tab = await asyncio.shield(self._prepare(context, session))
        tab.busy = True
        try:
            yield tab
        finally:
            tab.busy = False
            tab.used_at = tab.wanted_at = self._clock.now()

    async def _prepare(self, context: CallContext, session: Session) -> Tab:
        key = TabKey(context.conversation_id, session)
        async with self._changing:
            running = await self._start()
            await self._bring_here(key.conversation)
            if key not in self._tabs:
                await self._make_room()
            profile = await self._profile(running.browser, context, session)
            tab = self._tabs.get(key)
            if tab is None or not tab.is_open or tab.profile is not profile:
                if tab and tab.profile is not profile:  # An agent with other hosts has taken over.
                    await self._close_tab(key)
                tab = self._tabs[key] = await Tab(profile, running.spool, self._clock.now()).open()
            tab.used_at = tab.wanted_at = self._clock.now()
            return tab

    async def _was_last_here(self, conversation: str) -> bool:
        """If it has since browsed on another node, then its pages here are not what the model last saw."""
        return await self._facilities.store.read(lambda tx: tx.jobs.is_kept_here(conversation))

    async def _bring_here(self, conversation: str) -> None:
        store = self._facilities.store
        if store.database.is_shared:
            if not await self._was_last_here(conversation):
                for key in [key for key in self._tabs if key.conversation == conversation]:
                    await self._close_tab(key)
            await store.write(lambda tx: tx.jobs.keep_here(conversation))

    async def _start(self) -> chromium.Chromium:
        if self._chromium and not await self._chromium.answers():
            log.warning("Chromium has died, so it is started again")
            await self._stop()
        if not self._chromium:
            self._chromium = await self._stack.enter_async_context(chromium.running(self._facilities.env))
        return self._chromium

    async def _stop(self) -> None:
        profiles, self._profiles, self._tabs, self._chromium = self._profiles, {}, {}, None
        async with self._stack:
            for profile in profiles.values():
                await profile.close()

    async def _profile(self, browser: Browser, context: CallContext, session: Session) -> Profile:
        listed, asks_as = context.reach.listed, context.reach.allowed_for
        private_to = context.conversation_id if session == "none" else None
        key = ProfileKey(context.bot, None if listed is None else frozenset(listed), asks_as, private_to)
        if profile := self._profiles.get(key):
            await profile.catch_up()
            if not profile.outdated:
                return profile
            await self._profiles.pop(key).close()
        vault = None if private_to else Vault(self._facilities, context.bot)
        hosts = partial(hosts_granted, self._facilities.store, context.bot, asks_as, context.binding)
        profile = self._profiles[key] = await Profile(hosts, vault).open(browser)
        return profile

    async def _make_room(self) -> None:
        if len(self._tabs) < MOST_PAGES:
            return
        waiting = await self._waiting()
        spare = [key for key, tab in self._tabs.items() if not tab.busy]
        if not spare:
            raise BotyardError(f"All {MOST_PAGES} of the browser's pages are in use. Try again shortly.")
        await self._close_tab(
            min(spare, key=lambda key: (key.conversation in waiting, self._tabs[key].used_at))
        )

    async def _close_tab(self, key: TabKey) -> None:
        """And its context, if no other page is in that."""
        tab = self._tabs.pop(key)
        last = all(other.profile is not tab.profile for other in self._tabs.values())
        if last:
            # A page can renew its login long after the call that opened it.
            with suppress(Error, BotyardError):
                await tab.profile.save()
            self._profiles = {key: each for key, each in self._profiles.items() if each is not tab.profile}
        await (tab.profile.close() if last else tab.close())

    async def _waiting(self) -> set[str]:
        """The conversations that have a page, and await an answer, an approval or another agent."""
        ids = tuple(key.conversation for key in self._tabs)
        waits = await self._facilities.store.read(lambda tx: tx.waits.find(state="open", conversation_id=ids))
        return {wait.conversation_id for wait in waits}

    async def _sweep_forever(self) -> None:
        while True:
            await self._clock.sleep(SWEEP_S)
            try:
                await asyncio.shield(self._sweep())
            except Exception:
                log.exception("Could not close the browser's idle pages")

    async def _sweep(self) -> None:
        async with self._changing:
            if not self._chromium:
                return
            waiting, now = await self._waiting(), self._clock.now()
            for key, tab in list(self._tabs.items()):
                if key.conversation in waiting:
                    tab.wanted_at = now
                if not tab.busy and (now - tab.wanted_at >= IDLE or now - tab.used_at >= LONGEST_WAIT):
                    await self._close_tab(key)
            if not self._tabs:
                await self._stop()
