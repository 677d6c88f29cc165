"""A browser context behind its own proxy, kept in step with a bot's saved logins."""

import asyncio
from contextlib import AsyncExitStack, suppress
from typing import Self

from playwright.async_api import Browser, BrowserContext, Error
from yarl import URL

from botyard.common.errors import BotyardError
from botyard.toolsets.browser.chromium import through
from botyard.toolsets.browser.state import Entries, Key, read_entries, to_entries, to_state
from botyard.toolsets.browser.vault import Saved, Vault
from botyard.toolsets.web.proxy import CurrentHosts, Proxy

STORAGE_S = 15
CLOSE_S = 10


class Profile:
    """A proxy cannot tell one page's requests from another's, so each grant of hosts needs a context.

    A bot's contexts share their logins through its vault, as its processes do.
    """

    context: BrowserContext

    def __init__(self, hosts: CurrentHosts, vault: Vault | None) -> None:
        self._current_hosts = hosts
        self.proxy = Proxy(hosts)
        self.outdated = False
        """A person has changed the logins since they were loaded, so it must be replaced."""
        self._vault = vault
        self._known = Saved()
        """What the context held when it was last compared with the vault."""
        self._syncing = asyncio.Lock()
        self._stack = AsyncExitStack()

    async def open(self, browser: Browser) -> Self:
        self._hosts = await self._current_hosts()
        saved = await self._vault.open() if self._vault else Saved()
        self._known = Saved(saved.edition, self._reachable(saved.entries))
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.proxy)
            state = to_state(self._known.entries)
            try:
                self.context = await browser.new_context(proxy=through(self.proxy), storage_state=state)
            except Error:
                # Playwright's message may quote a cookie.
                advice = " If it happens again, `botyard browser reset` discards its logins."
                raise BotyardError(f"The browser could not open.{advice if saved.entries else ''}") from None
            self._stack = stack.pop_all()
        return self

    async def close(self) -> None:
        async with self._stack:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self.context.close(), CLOSE_S)

    async def catch_up(self) -> None:
        """Take in what was saved from elsewhere."""
        if self._vault:
            saved = await self._vault.read()
            if saved.edition != self._known.edition:
                self.outdated = True
            elif self._behind(saved):
                await self.save()

    async def save(self) -> None:
        """Merge the context's changes into the vault, and other contexts' changes into it."""
        if not self._vault or self.outdated:
            return
        async with self._syncing:
            live = await self._read()
            saved = await self._vault.merge(self._known.edition, self._known.entries, live)
            if saved.edition != self._known.edition:
                self.outdated = True
                return
            self._known = Saved(saved.edition, live)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._take_in(self._behind(saved)), STORAGE_S)

    async def _read(self) -> Entries:
        with suppress(Error, TimeoutError):
            return await asyncio.wait_for(read_entries(self.context), STORAGE_S)
        # One stuck page is enough to block site storage, which must not cost the cookies too.
        storage = {key: value for key, value in self._known.entries.items() if key.kind != "cookie"}
        return storage | to_entries({"cookies": await self.context.cookies(), "origins": []})

    def _reachable(self, entries: Entries) -> Entries:
        """Each origin's storage takes a page load to restore and to save, so the others are left out."""
        return {
            key: value
            for key, value in entries.items()
            if key.kind == "cookie" or self._hosts.lists(URL(key.site).raw_host or "")
        }

    def _behind(self, saved: Saved) -> Entries:
        """What differs in the vault, with None for what is gone.

        IndexedDB cannot be replaced under an open page, so it waits until the context is next opened.
        """
        theirs, ours = self._reachable(saved.entries), self._known.entries
        return {
            key: theirs.get(key)
            for key in theirs.keys() | ours.keys()
            if key.kind != "indexedDB" and theirs.get(key) != ours.get(key)
        }

    async def _take_in(self, changes: Entries) -> None:
        for origin in {key.site for key in changes if key.kind == "localStorage"}:
            items = {key: item for key, item in changes.items() if key[:2] == ("localStorage", origin)}
            await self._set_local_storage(origin, items)
        for key, cookie in changes.items():
            if key.kind == "cookie":
                if cookie:
                    await self.context.add_cookies([cookie])
                else:
                    await self.context.clear_cookies(name=key.name, domain=key.site, path=key.path)
                self._note(key, cookie)

    async def _set_local_storage(self, origin: str, items: Entries) -> None:
        async with await self.context.new_page() as page:
            await page.route("**/*", lambda route: route.fulfill(body="", content_type="text/html"))
            await page.goto(origin)
            for key, item in items.items():
                if item:
                    await page.local_storage.set_item(key.name, item["value"])
                else:
                    await page.local_storage.remove_item(key.name)
                self._note(key, item)

    def _note(self, key: Key, value: object) -> None:
        if value:
            self._known.entries[key] = value
        else:
            del self._known.entries[key]
