"""The search providers. Their addresses come from the bot file and not from a model."""

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from yarl import URL

from botyard.common.extras import MissingExtra, import_extra
from botyard.common.hosts import Hosts
from botyard.common.secrets import remember
from botyard.common.threads import in_thread
from botyard.definitions.grants import Search
from botyard.tools import ToolError
from botyard.toolsets.web.client import send
from botyard.toolsets.web.guard import HTTP, check_url
from botyard.toolsets.web.messages import Request


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str


def why_unusable(settings: Search) -> str | None:
    """As far as can be told without the environment."""
    if settings.provider == "searxng" and not settings.base_url:
        return "SearXNG needs `search.base_url` in the web binding"
    if settings.provider == "duckduckgo" and not find_spec("ddgs"):
        return str(MissingExtra("web"))
    return None


async def search(settings: Search, env: Mapping[str, str], query: str, count: int) -> list[Hit]:
    if reason := why_unusable(settings):
        raise ToolError(reason)
    match settings.provider:
        case "duckduckgo":
            hits = await _duckduckgo(settings, query)
        case "brave":
            hits = await _brave(settings, _key(settings, env), query, count)
        case "tavily":
            hits = await _tavily(settings, _key(settings, env), query, count)
        case "searxng":
            hits = await _searxng(settings, query)
    return hits[:count]


async def _duckduckgo(settings: Search, query: str) -> list[Hit]:
    # The engine itself, because `DDGS` may turn to other engines and cannot tell a refusal from no results.
    engine = (await import_extra("ddgs.engines.duckduckgo", "web")).Duckduckgo(timeout=20)
    failure = (await import_extra("ddgs.exceptions", "web")).DDGSException
    if settings.base_url:
        engine.search_url = str(_base(settings) / "html/")
    try:
        results = await in_thread(lambda: engine.search(query))
    except failure as error:
        raise ToolError(f"The search at duckduckgo failed: {error}") from None
    if results is None:
        raise ToolError(
            "DuckDuckGo turned the search away. Try again later, or set another `search.provider`."
        )
    return [Hit(result.title, result.href, result.body) for result in results if result.href]


async def _brave(settings: Search, key: str, query: str, count: int) -> list[Hit]:
    url = _base(settings, "https://api.search.brave.com") / "res/v1/web/search"
    url = url.with_query(q=query, count=count, text_decorations="false")
    answer = await _ask(
        settings, Request("GET", url, {"accept": "application/json", "x-subscription-token": key})
    )
    return [
        Hit(html.unescape(result["title"]), result["url"], html.unescape(result.get("description") or ""))
        for result in (answer.get("web") or {}).get("results", [])
    ]


async def _tavily(settings: Search, key: str, query: str, count: int) -> list[Hit]:
    url = _base(settings, "https://api.tavily.com") / "search"
    headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
    body = json.dumps({"query": query, "max_results": count}).encode()
    return _hits(await _ask(settings, Request("POST", url, headers, body)))


async def _searxng(settings: Search, query: str) -> list[Hit]:
    url = (_base(settings) / "search").with_query(q=query, format="json")
    return _hits(await _ask(settings, Request("GET", url)))


def _hits(answer: Mapping[str, Any]) -> list[Hit]:
    results = (result for result in answer.get("results", []) if result.get("url"))
    return [Hit(result.get("title") or "", result["url"], result.get("content") or "") for result in results]


def _base(settings: Search, default: str = "") -> URL:
    try:
        return check_url(settings.base_url or default, Hosts(), HTTP)
    except ToolError as error:
        raise ToolError(f"`search.base_url` in the web binding is wrong. {error}") from None


def _key_variable(settings: Search) -> str:
    return f"{settings.provider.upper()}_API_KEY"


def _key(settings: Search, env: Mapping[str, str]) -> str:
    variable = _key_variable(settings)
    key = (settings.api_key.get_secret_value() if settings.api_key else env.get(variable, "")).strip()
    if not key:
        raise ToolError(
            f"Search needs a key. Set {variable} in .env, or `search.api_key` in the web binding."
        )
    remember(key)
    return key


async def _ask(settings: Search, request: Request) -> dict[str, Any]:
    response = await send(request, Hosts([request.url.raw_host or ""]))
    failed = f"The search at {settings.provider} failed"
    if response.status != 200:
        advice = _advice(settings, response.status) or response.text[:300]
        raise ToolError(f"{failed} with {response.status_line}. {advice}")
    try:
        return dict(json.loads(response.body))
    except (ValueError, TypeError):
        raise ToolError(f"{failed}: the answer is not a JSON object. Check `search.base_url`.") from None


def _advice(settings: Search, status: int) -> str | None:
    if status == 429:
        return "Too many searches have been made. Try again later."
    if settings.provider == "searxng":
        return "Add json to `search.formats` in its settings.yml." if status == 403 else None
    return f"Check {_key_variable(settings)} or `search.api_key`." if status in (401, 403) else None
