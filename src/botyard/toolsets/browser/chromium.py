"""Finding and starting Chromium."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import Browser, Error, Playwright, ProxySettings, async_playwright

from botyard.common.errors import BotyardError
from botyard.common.hosts import Hosts
from botyard.common.logs import get_logger
from botyard.common.secrets import redact
from botyard.toolsets.web.proxy import Proxy

VARIABLE = "BOTYARD_CHROMIUM"
START_S = 45
ANSWER_S = 15

_USUAL = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/opt/google/chrome/chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_NOTHING_BUT_THE_PROXY = [
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # The headless shell's spelling.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # A DNS prefetch can carry data out, too.
]

log = get_logger(__name__)


@dataclass(frozen=True)
class Chromium:
    browser: Browser
    spool: Path
    """Where downloads arrive."""

    async def answers(self) -> bool:
        """`is_connected` alone would miss a Chromium that is frozen, or whose driver was killed."""
        try:
            async with asyncio.timeout(ANSWER_S):
                await (await self.browser.new_browser_cdp_session()).detach()
        except Exception:
            return False
        return True


def installed(env: Mapping[str, str]) -> str | None:
    """The machine's own Chromium or Chrome."""
    if not (chosen := env.get(VARIABLE)):
        return next(filter(None, map(shutil.which, _USUAL)), None)
    if found := shutil.which(Path(chosen).expanduser()):
        return found
    raise BotyardError(
        f"{VARIABLE} is '{chosen}', which is not a program. Give Chromium's path, or unset it."
    )


async def find(env: Mapping[str, str]) -> str:
    if found := installed(env):
        return found
    async with async_playwright() as playwright:
        return _playwrights_own(playwright)


def _playwrights_own(playwright: Playwright) -> str:
    if Path(playwright.chromium.executable_path).exists():
        return playwright.chromium.executable_path
    raise BotyardError(
        "Chromium is not installed. Install it with `apt-get install chromium` or "
        f"`python -m playwright install --with-deps chromium`, or set {VARIABLE} to Chrome's path."
    )


def through(proxy: Proxy) -> ProxySettings:
    # Without this rule, Chromium goes straight to loopback and link-local addresses.
    return {"server": f"socks5://127.0.0.1:{proxy.port}", "bypass": "<-loopback>"}


async def _no_hosts() -> Hosts:
    return Hosts(listed=())


@asynccontextmanager
async def running(env: Mapping[str, str], *, by_hand: bool = False) -> AsyncIterator[Chromium]:
    """Only a context with a `Proxy` of its own reaches the network, unless it is a window for a person.

    Chromium is driven through a pipe and exits when that closes, so it does not outlive us.
    """
    executable = await find(env)
    async with AsyncExitStack() as stack:
        dead_end = None if by_hand else await stack.enter_async_context(Proxy(_no_hosts))
        spool = Path(stack.enter_context(TemporaryDirectory(prefix="botyard-", ignore_cleanup_errors=True)))
        playwright = await stack.enter_async_context(async_playwright())
        launch = partial(
            playwright.chromium.launch,
            executable_path=executable,
            headless=not by_hand,
            args=[] if by_hand else _NOTHING_BUT_THE_PROXY,
            proxy=through(dead_end) if dead_end else None,
            env={name: value for name, value in os.environ.items() if redact(value) == value},
            downloads_path=spool,
            handle_sigint=False,  # After Ctrl-C, running turns still finish.
            timeout=START_S * 1000,
        )
        try:
            browser = await _sandboxed_if_possible(launch)
        except Error as error:
            log.warning("%s did not start: %s", executable, error.message)
            raise BotyardError(
                f"{executable} did not start. Check that it runs, or set {VARIABLE} to another Chromium."
            ) from None
        yield Chromium(browser, spool)


async def _sandboxed_if_possible(launch: Callable[..., Awaitable[Browser]]) -> Browser:
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        why = "it cannot have one as root"
    else:
        try:
            return await launch(chromium_sandbox=True)
        except Error:
            why = "it did not start with one, which needs user namespaces or the chromium-sandbox package"
    browser = await launch(chromium_sandbox=False)
    log.warning("Chromium runs without its sandbox: %s", why)
    return browser
