"""Carrying out one step on a page."""

import asyncio
import json
from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath

from playwright.async_api import ElementHandle, Error

from botyard.runtime.contexts import CallContext
from botyard.store import Transaction
from botyard.tools import ToolError
from botyard.toolsets.browser.hosts import hosts_at
from botyard.toolsets.browser.passwords import Passwords
from botyard.toolsets.browser.snapshot import PART, clipped, compact, part_of
from botyard.toolsets.browser.steps import Step
from botyard.toolsets.browser.tab import Tab, host_of
from botyard.toolsets.files.folder import SHOTS, Folder
from botyard.toolsets.web.guard import HTTP, check_url

ACT_MS = 8_000
LOAD_MS = 25_000
WAIT_MS = 20_000

_SCROLL = """direction => {
    const box = document.elementsFromPoint(innerWidth / 2, innerHeight / 2).find(each =>
        !each.matches("html, body") && each.scrollHeight > each.clientHeight
        && /auto|scroll/.test(getComputedStyle(each).overflowY));
    (box ?? window).scrollBy({top: direction * innerHeight * 0.9, behavior: "instant"});
}"""


@dataclass(frozen=True)
class Hands:
    context: CallContext
    tab: Tab
    passwords: Passwords

    async def do(self, step: Step) -> str | None:
        """Returns what the step has to show, if anything."""
        self.tab.forget_loading()
        self.tab.confirms = step.writes
        try:
            shown = await self._do(step)
            if step.action not in ("read", "screenshot"):
                await self.tab.settle()
            return shown
        finally:
            self.tab.confirms = False

    async def snapshot(self, target: str = "", part: int = 1) -> str:
        subject = await self.tab.find(target) if target else self.tab.page
        snapshot = await subject.aria_snapshot(mode="ai")
        if target:  # References hold only while they are in the latest snapshot.
            await self.tab.page.aria_snapshot(mode="ai")
        return part_of(compact(self.passwords.masked(snapshot)), part)

    async def keep(self, directory: str, name: str, content: bytes) -> str:
        """Save a file for the bot without replacing another, and return its path."""

        def write(tx: Transaction) -> str:
            folder = Folder.of(tx, self.context, lasting=True)
            taken = {file.path for file in folder.list(directory)}
            wanted = PurePosixPath(directory, name)
            paths = (wanted.with_stem(f"{wanted.stem}-{n}") if n > 1 else wanted for n in count(1))
            return folder.write(next(path for path in map(str, paths) if path not in taken), content)

        return await self.context.facilities.store.write(write)

    async def _do(self, step: Step) -> str | None:
        match step.action:
            case "goto":
                await self._goto(step.url)
            case "read":
                return await self.snapshot(step.target, step.part)
            case "click":
                await (await self._touchable(step.target)).click(timeout=ACT_MS)
            case "type" if step.secret:
                await self.passwords.type_into(await self._touchable(step.target), step.secret)
            case "type":
                await (await self._touchable(step.target)).fill(step.text, timeout=ACT_MS)
            case "select":
                await (await self._touchable(step.target)).select_option(step.text, timeout=ACT_MS)
            case "press":
                element = await self._touchable(step.target)
                await self.passwords.check_key(self.tab.page, step.key)
                await element.press(step.key, timeout=ACT_MS)
            case "scroll" if step.target:
                await (await self.tab.find(step.target)).scroll_into_view_if_needed(timeout=ACT_MS)
            case "scroll":
                await self.tab.page.evaluate(_SCROLL, -1 if step.text == "up" else 1)
            case "wait" if step.target or step.text:
                awaited = (
                    self.tab.locate(step.target) if step.target else self.tab.page.get_by_text(step.text)
                )
                await awaited.filter(visible=True).first.wait_for(timeout=step.seconds * 1000 or WAIT_MS)
            case "wait":
                await asyncio.sleep(step.seconds or 1)
            case "script":
                return await self._script(step.text)
            case "screenshot":
                return await self._screenshot(step.target)
        return None

    async def _goto(self, url: str) -> None:
        checked = check_url(url, self.context.reach, HTTP)
        await self.tab.close_popups()
        downloads = self.tab.downloads.count
        try:
            response = await self.tab.page.goto(str(checked), wait_until="domcontentloaded", timeout=LOAD_MS)
        except Error:
            await self.tab.settle()
            if self.tab.downloads.count == downloads:  # Playwright counts a download as a failure.
                raise
        else:
            if response and response.status >= 400:
                self.tab.note(f"{host_of(response.url)} answered with HTTP {response.status}.")

    async def _touchable(self, target: str) -> ElementHandle:
        """The target, or else what has the focus. A handle cannot follow the page to another site."""
        self._check_hosts({host_of(self.tab.page.url)})
        if target:
            element = await (await self.tab.find(target)).element_handle(timeout=ACT_MS)
        else:
            element = await self.tab.focused()
        self._check_hosts(await hosts_at(element))
        return element

    def _check_hosts(self, hosts: set[str]) -> None:
        if "" in hosts:
            raise ToolError("This page has no web address, so it can only be read. Give a url.")
        if others := hosts - set(self.context.hosts):
            raise ToolError(
                f"It would act on {', '.join(sorted(others))}, but this call is for "
                f"{', '.join(self.context.hosts)}. Call again, without a url, with the steps that remain."
            )

    async def _script(self, source: str) -> str:
        root = await self._touchable(":root >> nth=0")
        self.passwords.check_script(self.tab.page.url)
        result = json.dumps(await root.evaluate(source), ensure_ascii=False, default=str)
        return clipped(self.passwords.masked(result), PART)

    async def _screenshot(self, target: str) -> str:
        subject = await self.tab.find(target) if target else self.tab.page
        # The site may have a button that shows the password.
        style = "input {-webkit-text-security: disc}" if await self.passwords.are_on(self.tab.page) else None
        image = await subject.screenshot(style=style)
        return f"Saved as {await self.keep(SHOTS, f'{self.context.now:%Y%m%d-%H%M%S}.png', image)}"
