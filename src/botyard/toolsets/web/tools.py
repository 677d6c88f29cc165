"""The `web` toolset."""

import json
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt

from botyard.common.extras import MissingExtra
from botyard.common.words import PermissionClass
from botyard.definitions.grants import Search
from botyard.runtime.contexts import CallContext
from botyard.tools import Arguments, Scope, ToolError, Toolset
from botyard.toolsets.files.paging import page_of
from botyard.toolsets.parameters import Text
from botyard.toolsets.web.client import send
from botyard.toolsets.web.guard import HTTP, check_url
from botyard.toolsets.web.messages import READS, Request, checked_headers
from botyard.toolsets.web.reading import as_it_came, readable
from botyard.toolsets.web.search import search, why_unusable

TIME_LIMIT_S = 30
LONGEST_SNIPPET = 500

Method = Annotated[
    Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"], BeforeValidator(lambda name: str(name).upper())
]
_CLASSES: Mapping[str, PermissionClass] = {
    "get": "read",
    "head": "read",
    "post": "write",
    "put": "write",
    "patch": "write",
    "delete": "delete",
}

toolset = Toolset()


def _cannot_search(scope: Scope) -> str | None:
    chosen = [each.search for each in scope.agent.toolsets or () if "search" in each.model_fields_set]
    reasons = [why_unusable(settings) for settings in chosen or [Search()]]
    return reasons[0] if all(reasons) else None


async def _host(context: CallContext, arguments: Arguments) -> list[str]:
    """It raises for a refused address, so that nobody is asked to approve one."""
    return [(check_url(arguments["url"], context.reach, HTTP).raw_host or "").rstrip(".")]


@toolset.tool(permission="read", outside_content=True, timeout_s=TIME_LIMIT_S, withheld=_cannot_search)
async def web_search(context: CallContext, query: Text, count: Annotated[int, Field(ge=1, le=20)] = 5) -> str:
    """Search the web."""
    hits = await search(context.binding.search, context.facilities.env, query, count)
    shown = (f"{hit.title}\n{hit.url}\n{hit.snippet[:LONGEST_SNIPPET]}".strip() for hit in hits)
    return "\n\n".join(shown) or "Nothing was found. Try other words."


@toolset.tool(
    permission="read",
    outside_content=True,
    timeout_s=TIME_LIMIT_S,
    hosts_of=_host,
    withheld=lambda scope: None if find_spec("trafilatura") else str(MissingExtra("web")),
)
async def web_fetch(context: CallContext, url: Text, offset: NonNegativeInt = 0) -> str:
    """Read a web page as text."""
    response = await send(Request("GET", check_url(url, context.reach, HTTP)), context.reach)
    text = await readable(response)
    if response.status >= 400:
        raise ToolError(f"{response.url} answered {response.status_line}.\n{page_of(text, 0)[:1000]}".strip())
    return f"{response.url}\n{page_of(text, offset) or '[The page is empty.]'}"


@toolset.tool(
    actions=_CLASSES,
    actions_of=lambda arguments: [arguments["method"].lower()],
    outside_content=True,
    timeout_s=TIME_LIMIT_S,
    hosts_of=_host,
)
async def http_request(
    context: CallContext,
    url: Text,
    method: Method = "GET",
    headers: Annotated[dict[str, str], AfterValidator(checked_headers)] | None = None,
    body: str | dict[str, Any] | list[Any] | None = None,
) -> str:
    """Make an HTTP request, and get the status, headers and raw body.

    Args:
        body: Text, or a value to send as JSON.
    """
    hosts, headers = context.reach, headers or {}
    if body and method in READS:
        raise ToolError(f"A {method} request cannot have a body. Put the values in the URL's query.")
    content = None
    if body is not None and method not in READS:
        kind, text = (
            ("text/plain; charset=utf-8", body)
            if isinstance(body, str)
            else ("application/json", json.dumps(body))
        )
        headers, content = {"content-type": kind} | headers, text.encode()

    response = await send(Request(method, check_url(url, hosts, HTTP), headers, content), hosts)
    head = [f"{response.status_line} from {response.url}"]
    head += [f"{name}: {value}" for name, value in response.headers.items() if name.lower() != "set-cookie"]
    return "\n".join([*head, "", as_it_came(response)]).rstrip()
