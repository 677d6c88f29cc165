"""Logins that a person makes or brings."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Error

from botyard.common.errors import BotyardError
from botyard.toolsets.browser import chromium
from botyard.toolsets.browser.state import Entries, read_entries, to_state
from botyard.toolsets.browser.tab import host_of


def check_screen() -> None:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise BotyardError(
            "There is no screen here to open a window on. On a machine with one, run "
            "`botyard browser login BOT URL --save FILE`, and then here `botyard browser import BOT FILE`."
        )


async def sign_in(env: Mapping[str, str], url: str, entries: Entries) -> Entries:
    """Show a window that has these logins, and return what they are once it is closed."""
    async with chromium.running(env, by_hand=True) as running:
        try:
            context = await running.browser.new_context(storage_state=to_state(entries), no_viewport=True)
            page = await context.new_page()
            with suppress(Error):  # The window shows what went wrong, and the person can correct it.
                await page.goto(url, wait_until="commit")
            while context.pages:
                await context.pages[0].wait_for_event("close", timeout=0)
            return await read_entries(context)
        except Error:
            raise BotyardError(
                "Chromium quit before the login could be read. Try again, and close only its window."
            ) from None


def save_file(file: Path, entries: Entries) -> None:
    try:
        file.touch(0o600)
        file.chmod(0o600)
        file.write_text(json.dumps(to_state(entries)))
    except OSError as error:
        raise BotyardError(f"Cannot write {file}: {error.strerror}.") from None


async def load_file(env: Mapping[str, str], file: Path) -> Entries:
    """Through Chromium, so that nothing is saved which the bot's browser would then fail to load."""
    wrong = BotyardError(
        f"{file} is not a Playwright storage state that Chromium accepts. "
        "Make one with `botyard browser login BOT URL --save FILE`."
    )
    try:
        state = json.loads(file.read_bytes())
    except OSError as error:
        raise BotyardError(f"Cannot read {file}: {error.strerror}.") from None
    except ValueError:
        raise wrong from None
    if not isinstance(state, dict) or not state.keys() & {"cookies", "origins"}:
        raise wrong
    async with chromium.running(env) as running:
        try:
            return await read_entries(await running.browser.new_context(storage_state=file))
        except Error:
            raise wrong from None


def summary(entries: Entries) -> str:
    """The sites that have anything stored."""
    sites = sorted({host_of(key.site) or key.site.lstrip(".") for key in entries})
    return ", ".join(sites[:8]) + (f" and {len(sites) - 8} more" if len(sites) > 8 else "")
