"""One call of the browser tool: run its steps, save what they changed, and tell the model."""

import asyncio
import re
from collections.abc import Sequence

from playwright.async_api import Error

from botyard.common.errors import BotyardError
from botyard.common.hosts import HostAwaited
from botyard.common.words import Role
from botyard.runtime.contexts import CallContext
from botyard.store import Transaction
from botyard.store.records import Page
from botyard.tools import ToolError
from botyard.toolsets.browser.actions import Hands
from botyard.toolsets.browser.hosts import stored_address
from botyard.toolsets.browser.passwords import Passwords
from botyard.toolsets.browser.pool import Pool
from botyard.toolsets.browser.snapshot import PART, clipped
from botyard.toolsets.browser.steps import CALL_S, STEP_S, Session, Step, all_steps
from botyard.toolsets.browser.tab import Tab, host_of
from botyard.toolsets.files.folder import DOWNLOADS

LOOK_S = 15
LONGEST_NOTE = 500
LONGEST_SHOWN = 3 * PART
"""For all of a call's reads and scripts together."""

REOPENED = (
    "The page was no longer open, so its address was opened again. "
    "What had been typed into it is gone, and earlier references no longer hold."
)


async def visit(context: CallContext, url: str | None, steps: Sequence[Step], session: Session) -> str:
    try:
        async with context.facilities.get(Pool).tab(context, session) as tab:
            return await _Visit(context, tab, session).make(all_steps(url, steps), first=0 if url else 1)
    except HostAwaited:
        raise
    except BotyardError as error:
        raise ToolError(str(error)) from None


class _Visit:
    def __init__(self, context: CallContext, tab: Tab, session: Session) -> None:
        self._context = context
        self._tab = tab
        self._session = session
        self._passwords = Passwords(context)
        self._hands = Hands(context, tab, self._passwords)
        self._shown: list[str] = []

    async def make(self, steps: Sequence[Step], first: int) -> str:
        """`first` numbers the steps as the model listed them, where the call's url is not one."""
        allowed = self._tab.awaited.begin_call(self._context.reach)
        if allowed and steps[0].action != "goto":  # To reload it unasked could send a form twice.
            self._tab.note(f"The page was loaded before {', '.join(allowed)} was allowed. Open it again.")
        try:
            failure = await self._run(await self._labelled(steps, first))
            self._ask_for_hosts()
            # A page that was read last is not shown twice.
            page = await self._look(with_snapshot=failure is not None or steps[-1].action != "read")
            files = await self._keep_downloads()
        finally:
            await asyncio.shield(self._save())  # Also if the turn is stopped, for a login may have been made.
        notes = [clipped(self._passwords.masked(note), LONGEST_NOTE) for note in self._tab.take_notes()]
        shown = clipped("\n".join(self._shown), LONGEST_SHOWN)
        report = "\n".join(filter(None, [failure, *notes, *files, shown, page]))
        if failure:
            raise ToolError(report)
        return report

    async def _run(self, labelled: Sequence[tuple[str, Step]]) -> str | None:
        """Returns what went wrong, if anything did."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + CALL_S
        for label, step in labelled:
            allowed = min(STEP_S, deadline - loop.time())
            try:
                if shown := await asyncio.wait_for(self._hands.do(step), allowed):
                    self._shown.append(f"{label}:\n{shown}")
                self._ask_for_hosts()
                continue
            except TimeoutError:
                why = f"A step has {STEP_S:g} s, and a call {CALL_S:g} s."
                why += " It may still have taken effect." if step.writes else ""
            except Error as error:
                why = _reason(self._passwords.masked(error.message))
            except ToolError as error:
                why = str(error)
            rest = "" if step is labelled[-1][1] else " The steps after it did not run."
            return f"{label} failed. {why}{rest}"
        return None

    def _ask_for_hosts(self) -> None:
        if self._context.role is not Role.GUEST:  # Nobody is asked for a guest, who gets the page without.
            self._tab.awaited.ask()

    async def _labelled(self, steps: Sequence[Step], first: int) -> list[tuple[str, Step]]:
        labelled = [
            (f"Step {n} ({step})" if n else f"The {step}", step) for n, step in enumerate(steps, first)
        ]
        lost = steps[0].action != "goto" and not (host_of(self._tab.page.url) or self._tab.in_popup)
        if lost and (address := await stored_address(self._context, self._session)):
            self._tab.note(REOPENED)
            labelled.insert(0, ("Opening the page again", Step(action="goto", url=address)))
        return labelled

    async def _look(self, *, with_snapshot: bool) -> str:
        """What the page shows now."""
        for last_try in (False, True):  # A page can move on while it is being read.
            try:
                return await asyncio.wait_for(self._describe(with_snapshot), LOOK_S)
            except TimeoutError:
                break
            except Error:
                if not last_try:
                    await self._tab.settle()
        await self._tab.close()
        return "The page has crashed or stopped responding, and is closed."

    async def _describe(self, with_snapshot: bool) -> str:
        page = self._tab.page
        if not self._tab.is_open:
            return "The page is closed."
        if not page.url.startswith(("http:", "https:", "about:blank", "blob:")):
            return "No page is shown."
        title, address = (
            clipped(self._passwords.masked(text), LONGEST_NOTE) for text in (await page.title(), page.url)
        )
        lines = [f"{'Popup (a goto closes it)' if self._tab.in_popup else 'Page'}: {title} <{address}>"]
        if names := self._passwords.names_for(page.url):
            lines.append(f"Secrets for this site: {', '.join(names)}")
        if with_snapshot:
            lines.append(await self._hands.snapshot())
        return "\n".join(lines)

    async def _keep_downloads(self) -> list[str]:
        lines = []
        for file in await self._tab.downloads.collect():
            name = self._passwords.masked(file.name)
            if file.problem:
                lines.append(f"Not downloaded: {name}, because {file.problem}.")
            else:
                path = await self._hands.keep(DOWNLOADS, name, file.content)
                lines.append(f"Downloaded {path} ({len(file.content):,} bytes).")
        return lines

    async def _save(self) -> None:
        conversation, url = self._context.conversation_id, self._tab.page.url

        def remember_address(tx: Transaction) -> None:
            tx.pages.delete(conversation_id=conversation)
            tx.pages.add(
                Page(conversation_id=conversation, url=self._passwords.masked(url), updated_at=tx.now)
            )

        if self._session == "bot" and host_of(url):
            await self._context.facilities.store.write(remember_address)
        # The steps have happened, so failing to save must not hide their result.
        try:
            await self._tab.profile.save()
        except Error:
            self._tab.note("The browser has closed, so logins made in this call may not be saved.")
        except BotyardError as error:
            self._tab.note(str(error))


def _reason(message: str) -> str:
    """Playwright's first line and, from its log of attempts, the last thing that was in the way."""
    summary, _, attempts = message.partition("\nCall log:")
    summary = re.sub(r"^\w+\.\w+: (Error: )?", "", summary.strip().partition("\n")[0])
    obstacles = re.findall(r"- (element is .*|.* intercepts pointer events|did not find .*)", attempts)
    sentences = [summary.rstrip("."), *(each for each in obstacles[-1:] if "enabled and" not in each)]
    return clipped(": ".join(sentences), LONGEST_NOTE).rstrip("?") + "."
