"""What Discord refuses in a message's body, and whom a message would ping."""

import re
from collections.abc import Iterator

from botyard.testing.discord.world import Json

_MENTIONS = {"everyone": r"@(everyone|here)", "users": r"<@!?(\d+)>", "roles": r"<@&(\d+)>"}


def buttons_of(body: Json) -> list[Json]:
    return [button for row in body.get("components") or [] for button in row["components"]]


def broken_limits(body: Json) -> Iterator[str]:
    content, rows, buttons = body.get("content") or "", body.get("components") or [], buttons_of(body)
    if not content.strip() and not buttons:
        yield "the message is empty"
    if len(content) > 2_000:
        yield f"content has {len(content)} characters, and the limit is 2000"
    if len(str(body.get("nonce", ""))) > 25:
        yield "nonce has more than 25 characters"
    if len(rows) > 5 or any(not 1 <= len(row["components"]) <= 5 for row in rows):
        yield "a message takes up to 5 rows of 1 to 5 buttons"
    if any(not 1 <= len(button.get("label") or "") <= 80 for button in buttons):
        yield "a label takes 1 to 80 characters"
    if any(not 1 <= len(button["custom_id"]) <= 100 for button in buttons):
        yield "a custom_id takes 1 to 100 characters"
    if len({button["custom_id"] for button in buttons}) < len(buttons):
        yield "two buttons have the same custom_id"


def pings(body: Json) -> bool:
    allowed = body.get("allowed_mentions") or {"parse": list(_MENTIONS)}
    return any(
        kind in allowed.get("parse", []) or target in map(str, allowed.get(kind, []))
        for kind, pattern in _MENTIONS.items()
        for target in re.findall(pattern, body.get("content") or "")
    )
