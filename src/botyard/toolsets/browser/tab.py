"""A conversation's page with its popups, and what happens to it unasked."""

import asyncio
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from playwright.async_api import Dialog, ElementHandle, Error, Frame, Locator, Page, Request, WebSocket
from playwright.async_api import TimeoutError as PlaywrightTimeout
from yarl import URL

from botyard.common.hosts import HostAwaited
from botyard.tools import ToolError
from botyard.toolsets.browser.awaited import Awaited
from botyard.toolsets.browser.downloads import Downloads
from botyard.toolsets.browser.profile import CLOSE_S, Profile

MOST_POPUPS = 3
MOST_NOTES = 10
FIND_S = 5
QUIET_S = 0.15
SETTLE_S = 3

REFERENCE = re.compile(r"\[?(?:ref=)?((?:f\d+)?e\d+)\]?")


def host_of(url: str) -> str:
    """Empty for anything but a web page."""
    with suppress(ValueError):
        if (parsed := URL(url)).scheme in ("http", "https"):
            return (parsed.raw_host or "").rstrip(".")
    return ""


def host_of_frame(frame: Frame) -> str:
    """A frame without an address of its own, such as an editor's, belongs to the one around it."""
    return host_of(frame.url) or (host_of_frame(frame.parent_frame) if frame.parent_frame else "")


class Tab:
    def __init__(self, profile: Profile, spool: Path, now: datetime) -> None:
        self.profile = profile
        self.downloads = Downloads(spool)
        self.awaited = Awaited()
        self.busy = False
        self.used_at = now
        self.wanted_at = now
        """When it was last used, or its conversation was last seen waiting."""
        self.confirms = False
        """Whether to say yes to a dialog. Only a write step has the right to."""
        self._pages: list[Page] = []
        self._notes: list[str] = []
        self._loading: set[Request] = set()
        self._popups_due = 0
        self._popup_url = ""

    async def open(self) -> Self:
        await self._adopt(await self.profile.context.new_page())
        return self

    async def close(self) -> None:
        await _close(self._pages)

    async def close_popups(self) -> None:
        await _close(self._open_pages[1:])

    @property
    def is_open(self) -> bool:
        return bool(self._open_pages)

    @property
    def page(self) -> Page:
        """The newest popup that is still open, or else the first page."""
        return (self._open_pages or self._pages)[-1]

    @property
    def in_popup(self) -> bool:
        return len(self._open_pages) > 1

    def note(self, text: str) -> None:
        if text not in self._notes and len(self._notes) < MOST_NOTES:
            self._notes.append(text)

    def take_notes(self) -> list[str]:
        notes, self._notes = self._notes, []
        return notes + self.awaited.notes()

    def locate(self, target: str) -> Locator:
        reference = REFERENCE.fullmatch(target)
        return self.page.get_by_ref(reference[1]) if reference else self.page.locator(target)

    async def find(self, target: str) -> Locator:
        """The one element that a target means."""
        locator = self.locate(target)
        if REFERENCE.fullmatch(target):
            with suppress(Error):
                if await locator.count():
                    return locator
            raise ToolError("That reference is not on the page any more. Use one from below.")
        with suppress(PlaywrightTimeout):
            await locator.first.wait_for(state="attached", timeout=FIND_S * 1000)
        if (count := await locator.count()) > 1:
            locator = locator.filter(visible=True)
            count = await locator.count()
        if count != 1:
            raise ToolError(f"{count} elements match that selector. Use a reference from below.")
        return locator

    async def focused(self) -> ElementHandle:
        """The element that a key would go to."""
        frame = self.page.main_frame
        while element := (await frame.evaluate_handle("document.activeElement")).as_element():
            if not (inner := await element.content_frame()):
                return element
            frame = inner
        raise ToolError("Nothing has the focus. Give a target.")

    def forget_loading(self) -> None:
        """So that a request which never ends, such as a long poll, holds up only one step."""
        self._loading.clear()
        self._popups_due = 0

    async def settle(self) -> None:
        """Give what a step set off a moment to finish."""
        with suppress(TimeoutError, Error):
            async with asyncio.timeout(SETTLE_S):
                await asyncio.sleep(QUIET_S)
                while self._loading or self._popups_due > 0:
                    await asyncio.sleep(QUIET_S)
                await self.page.wait_for_load_state("domcontentloaded")

    @property
    def _open_pages(self) -> list[Page]:
        return [page for page in self._pages if not page.is_closed()]

    async def _adopt(self, page: Page) -> None:
        self._pages = [*self._open_pages, page]
        page.on("popup", self._on_popup)
        page.on("crash", lambda page: _close([page]))
        page.on("dialog", self._on_dialog)
        page.on("download", self.downloads.begin)
        page.on("websocket", self._on_socket)
        page.on("request", self._on_request)
        page.on("requestfinished", lambda request: self._loading.discard(request))
        page.on("requestfailed", self._on_failure)
        # Playwright announces a popup only once its site has answered, which may be after the step.
        with suppress(Error):
            devtools = await page.context.new_cdp_session(page)
            devtools.on("Page.windowOpen", self._expect_popup)
            await devtools.send("Page.enable")

    def _expect_popup(self, opening: dict[str, Any]) -> None:
        self._popups_due += 1
        self._popup_url = opening["url"]

    async def _on_popup(self, popup: Page) -> None:
        self._popups_due -= 1
        if len(self._open_pages) > MOST_POPUPS:
            await _close([popup])
        elif popup.url.startswith("chrome-error:"):
            self.note("A popup could not be loaded, and was closed.")
            self._explain_failure(self._popup_url, navigating=True)
            await _close([popup])
        else:
            await self._adopt(popup)

    async def _on_dialog(self, dialog: Dialog) -> None:
        accepted = dialog.type in ("alert", "beforeunload") or (dialog.type == "confirm" and self.confirms)
        if dialog.type != "beforeunload":
            self.note(
                f"A dialog ({dialog.type}) was {'accepted' if accepted else 'dismissed'}: {dialog.message}"
            )
        with suppress(Error):
            await (dialog.accept() if accepted else dialog.dismiss())

    def _on_request(self, request: Request) -> None:
        if request.resource_type in ("document", "script", "xhr", "fetch"):
            self._loading.add(request)

    def _on_failure(self, request: Request) -> None:
        self._loading.discard(request)
        navigating = request.is_navigation_request() and request.frame.parent_frame is None
        self._explain_failure(request.url, navigating=navigating)

    def _on_socket(self, socket: WebSocket) -> None:
        socket.on("socketerror", lambda _: self._explain_failure(socket.url))

    def _explain_failure(self, url: str, *, navigating: bool = False) -> None:
        with suppress(ValueError):
            parsed = URL(url)
            cause = self.profile.proxy.failures.get((parsed.raw_host or "", parsed.port or 0))
            if isinstance(cause, HostAwaited):
                self.awaited.meet(cause.host, navigating=navigating)
            elif cause:
                self.note(str(cause))


async def _close(pages: list[Page]) -> None:
    for page in pages:
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(page.close(), CLOSE_S)
