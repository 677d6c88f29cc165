"""The `browser` tool. Only this module and `steps` can be imported without the browser extra."""

from importlib.util import find_spec
from typing import Annotated

from pydantic import Field

from botyard.common.extras import MissingExtra, import_extra
from botyard.runtime.contexts import CallContext
from botyard.tools import Arguments, Scope, Toolset
from botyard.toolsets.browser.steps import CALL_S, CLASSES, MOST_STEPS, Session, Step, all_steps

toolset = Toolset()

LOGINS = "logins"
"""The action that every call with the bot's session takes."""


async def load() -> None:
    """Import Playwright without holding up other chats."""
    await import_extra(f"{__name__}.visit", "browser")


def _why_withheld(_: Scope) -> str | None:
    return None if find_spec("playwright") else str(MissingExtra("browser"))


def _actions(arguments: Arguments) -> list[str]:
    actions: list[str] = [step.action for step in all_steps(arguments["url"], arguments["steps"])]
    return [*actions, LOGINS] if arguments["session"] == "bot" else actions


async def _hosts(context: CallContext, arguments: Arguments) -> set[str]:
    await load()
    from botyard.toolsets.browser.hosts import hosts_acted_on

    steps = all_steps(arguments["url"], arguments["steps"])
    return await hosts_acted_on(context, steps, arguments["session"])


async def _open_page(context: CallContext, arguments: Arguments) -> str:
    from botyard.toolsets.browser.hosts import current_address

    steps = all_steps(arguments["url"], arguments["steps"])
    return "" if steps[0].action == "goto" else await current_address(context, arguments["session"])


@toolset.tool(
    actions={**CLASSES, LOGINS: "read"},
    actions_of=_actions,
    hosts_of=_hosts,
    starts_from=_open_page,
    guests={LOGINS: False},
    exclusive=True,
    outside_content=True,
    timeout_s=CALL_S + 90,  # Besides the steps: starting Chromium, downloads, and saving the logins.
    withheld=_why_withheld,
)
async def browser(
    context: CallContext,
    steps: Annotated[tuple[Step, ...], Field(max_length=MOST_STEPS)] = (),
    url: str | None = None,
    session: Session = "bot",
) -> str:
    """Use a real web browser. Returns what the page shows, with references like e12 to act on.

    The page stays open between calls.

    Args:
        steps: goto(url), read(target?, part?), click(target), type(target, text or secret),
            select(target, text), press(key, target?), scroll(target or text: up/down),
            wait(target or seconds), script(text: a JavaScript expression), screenshot(target?).
        url: Go here first.
        session: `bot` has the saved logins. `none` has none.
    """
    await load()
    from botyard.toolsets.browser.visit import visit

    return await visit(context, url, steps, session)
