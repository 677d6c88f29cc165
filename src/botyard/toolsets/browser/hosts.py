"""Which sites a call acts on. They are named before it is approved, and checked again as it runs."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from playwright.async_api import ElementHandle, Error

from botyard.runtime.contexts import CallContext
from botyard.tools import ToolError
from botyard.toolsets.browser.passwords import Passwords
from botyard.toolsets.browser.pool import Pool
from botyard.toolsets.browser.steps import Session, Step
from botyard.toolsets.browser.tab import FIND_S, Tab, host_of, host_of_frame
from botyard.toolsets.web.guard import HTTP, check_url


async def stored_address(context: CallContext, session: Session) -> str:
    """Where the conversation's page last was."""
    if session == "none":
        return ""
    store = context.facilities.store
    page = await store.read(lambda tx: tx.pages.first(conversation_id=context.conversation_id))
    return page.url if page else ""


async def current_address(context: CallContext, session: Session) -> str:
    tab = await context.facilities.get(Pool).peek(context, session)
    if tab and host_of(tab.page.url):
        return Passwords(context).masked(tab.page.url)
    return await stored_address(context, session)


async def hosts_acted_on(context: CallContext, steps: Sequence[Step], session: Session) -> set[str]:
    """Raises `ToolError` for a call that cannot work, so that nobody is asked to approve it."""
    gotos = [step.url for step in steps if step.action == "goto"]
    hosts = {host_of(str(check_url(url, context.reach, HTTP))) for url in gotos}
    if here := list(takewhile(lambda step: step.action != "goto", steps)):
        tab = await context.facilities.get(Pool).peek(context, session)
        current = await current_address(context, session)
        if not host_of(current):
            raise ToolError("No page is open. Give a url.")
        check_url(current, context.reach)  # An agent with other hosts may have opened it.
        hosts.add(host_of(current))
        if tab and len(tab.page.frames) > 1:
            hosts |= await _hosts_of_frames(tab, [step for step in here if step.writes])
    return set(filter(context.reach.lists, hosts)) - {""}


async def _hosts_of_frames(tab: Tab, steps: Sequence[Step]) -> set[str]:
    """A payment form, for one, is a frame from another site."""
    hosts: set[str] = set()
    with suppress(TimeoutError):
        async with asyncio.timeout(FIND_S):
            for step in steps:
                with suppress(Error, ToolError):
                    if step.target:
                        for element in await tab.locate(step.target).element_handles():
                            hosts |= await hosts_at(element)
                    elif step.action == "press":
                        hosts |= await hosts_at(await tab.focused())
    return hosts


async def hosts_at(element: ElementHandle) -> set[str]:
    """Those of its page, of its frame and, if it is a frame, of what that shows."""
    frame = await element.owner_frame()
    if frame is None:
        raise ToolError("The element has left the page.")
    return {
        host_of_frame(each) for each in (frame.page.main_frame, frame, await element.content_frame()) if each
    }
