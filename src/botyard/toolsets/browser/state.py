"""Cookies and site storage as separate entries, so that two browsers' changes can be merged."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias, cast

from playwright.async_api import BrowserContext, StorageState


class Key(NamedTuple):
    kind: str
    """`cookie`, `localStorage` or `indexedDB`."""
    site: str
    """A cookie's domain, or else an origin."""
    name: str
    path: str = ""
    partition: str = ""


Entries: TypeAlias = dict[Key, Any]


async def read_entries(context: BrowserContext) -> Entries:
    return to_entries(await context.storage_state(indexed_db=True))


def to_entries(state: Mapping[str, Any]) -> Entries:
    """From Playwright's storage state."""
    entries: Entries = {}
    for cookie in state["cookies"]:
        key = Key("cookie", cookie["domain"], cookie["name"], cookie["path"], cookie.get("partitionKey", ""))
        # Fractions of a second do not survive loading, and would look like a change.
        entries[key] = {**cookie, "expires": round(cookie["expires"])}
    for origin in state["origins"]:
        for kind in ("localStorage", "indexedDB"):
            entries |= {Key(kind, origin["origin"], item["name"]): item for item in origin.get(kind, ())}
    return entries


def to_state(entries: Entries) -> StorageState:
    cookies = []
    origins: dict[str, dict[str, list[Any]]] = defaultdict(lambda: {"localStorage": [], "indexedDB": []})
    for key, value in entries.items():
        if key.kind == "cookie":
            cookies.append(value)
        else:
            origins[key.site][key.kind].append(value)
    stores = [{"origin": origin, **storage} for origin, storage in origins.items()]
    return cast(StorageState, {"cookies": cookies, "origins": stores})


def merged(saved: Entries, before: Entries, after: Entries) -> Entries:
    """What is saved, with what one browser changed between `before` and `after`."""
    changed = {key: value for key, value in after.items() if before.get(key) != value}
    # A cookie that expired in this browser may have been renewed in another.
    removed = {key for key, value in before.items() if key not in after and saved.get(key) == value}
    return {key: value for key, value in saved.items() if key not in removed} | changed
