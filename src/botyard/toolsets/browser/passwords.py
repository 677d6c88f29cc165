"""Typing configured secrets, and keeping the model from reading them back."""

import json
from contextlib import suppress
from urllib.parse import quote, quote_plus

from playwright.async_api import ElementHandle, Error, Page
from yarl import URL

from botyard.common.hosts import Hosts, host_matches
from botyard.common.names import suggest
from botyard.common.secrets import MASK, redact
from botyard.runtime.contexts import CallContext
from botyard.tools import ToolError
from botyard.toolsets.browser.tab import host_of
from botyard.toolsets.web.guard import Refused, resolve

HARMLESS_KEYS = ("Enter", "Tab", "Shift+Tab", "Escape")

_ENTER = """(field, value) => {
    if (field.disabled || field.readOnly) return false;
    field.focus();
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, value);
    if (field.value !== value) return (field.value = "");
    field.dispatchEvent(new InputEvent("input", {bubbles: true, composed: true, inputType: "insertText"}));
    field.dispatchEvent(new Event("change", {bubbles: true}));
    return true;
}"""


class Passwords:
    def __init__(self, context: CallContext) -> None:
        self._own = context.binding.secrets
        # Another of the bot's agents may have typed one into this page, or may later.
        agents = context.scope.bot.roster.values()
        bindings = [binding for agent in agents for binding in agent.toolsets or ()]
        secrets = [secret for binding in bindings for secret in binding.secrets.values()]
        self._hosts = [secret.host for secret in secrets]
        self._values = {secret.value.get_secret_value() for secret in secrets} - {""}
        spellings = {each for value in self._values for each in _spellings(value) if each}
        self._spellings = sorted(spellings, key=len, reverse=True)

    def masked(self, text: str) -> str:
        """Call this before cutting a text, since half a secret is not recognised."""
        for spelling in self._spellings:
            text = text.replace(spelling, MASK)
        return redact(text)

    def names_for(self, url: str) -> list[str]:
        return [name for name, secret in self._own.items() if host_matches(host_of(url), [secret.host])]

    async def type_into(self, field: ElementHandle, name: str) -> None:
        if name not in self._own:
            raise ToolError(f"There is no secret '{name}'. {suggest(name, self._own)}")
        secret, frame = self._own[name], await field.owner_frame()
        url = frame.url if frame else ""
        if not (host_of(url) and host_matches(host_of(url), [secret.host])):
            raise ToolError(f"The secret '{name}' can be typed only on {secret.host}.")
        if URL(url).scheme == "http" and await _is_public(host_of(url)):
            raise ToolError(f"The secret '{name}' is not sent unencrypted. Open the page with https://.")
        if not await field.evaluate("field => field.type === 'password'"):
            raise ToolError("A secret can be typed only into a password field.")
        # The keyboard would type wherever the focus is by then, which a frame of another site can take.
        if not await field.evaluate(_ENTER, secret.value.get_secret_value()):
            raise ToolError(f"The field did not take the secret '{name}'.")

    def check_script(self, url: str) -> None:
        """A script could read a password, or lie in wait for one, and return it in any disguise."""
        if host_matches(host_of(url), self._hosts):
            raise ToolError(f"Scripts cannot run on {host_of(url)}, as it has a secret. Use the other steps.")

    async def check_key(self, page: Page, key: str) -> None:
        """A password that was edited, or pasted elsewhere, would no longer be masked."""
        if key not in HARMLESS_KEYS and await self.are_on(page):
            raise ToolError(f"While a secret is in a field, the only keys are {', '.join(HARMLESS_KEYS)}.")

    async def are_on(self, page: Page) -> bool:
        for frame in page.frames:
            if host_matches(host_of(frame.url), self._hosts):
                with suppress(Error):
                    values = await frame.locator("input").evaluate_all("all => all.map(each => each.value)")
                    if any(secret in str(value) for secret in self._values for value in values):
                        return True
        return False


def _spellings(value: str) -> set[str]:
    """As it looks in a snapshot, a script's result or an address."""
    plain = {value, " ".join(value.split())}
    escaped = plain | {json.dumps(each, ensure_ascii=False)[1:-1] for each in plain}
    by_form = quote_plus(value, safe="*").replace("~", "%7E")
    return escaped | {each.replace("'", "''") for each in escaped} | {by_form, quote(value, safe="!'()*")}


async def _is_public(host: str) -> bool:
    with suppress(Refused):
        return bool(await resolve(host, 80, Hosts()))
    return False
