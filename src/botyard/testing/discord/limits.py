"""What Discord refuses in a message or a menu, and whom a message would ping."""

import re
from collections.abc import Iterator

from botyard.testing.discord.world import Json

UPLOAD_LIMIT = 10 * 1024 * 1024
_MENTIONS = {"everyone": r"@(everyone|here)", "users": r"<@!?(\d+)>", "roles": r"<@&(\d+)>"}


def buttons_of(body: Json) -> list[Json]:
    return [button for row in body.get("components") or [] for button in row["components"]]


def broken_limits(body: Json) -> Iterator[str]:
    content, rows, buttons = body.get("content") or "", body.get("components") or [], buttons_of(body)
    if not content.strip() and not buttons and not body.get("attachments"):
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


def broken_menu_limits(commands: list[Json]) -> Iterator[str]:
    if len(commands) > 100:
        yield "a menu takes up to 100 commands"
    if len({command["name"] for command in commands}) < len(commands):
        yield "two commands have the same name"
    for part in (part for command in commands for part in (command, *command.get("options", []))):
        if not re.fullmatch(r"[-\w]{1,32}", part["name"]) or part["name"] != part["name"].lower():
            yield f"the name '{part['name']}' is not 1 to 32 lower-case characters"
        if not 1 <= len(part.get("description", "")) <= 100:
            yield "a description takes 1 to 100 characters"


def pings(body: Json) -> bool:
    allowed = body.get("allowed_mentions") or {"parse": list(_MENTIONS)}
    return any(
        kind in allowed.get("parse", []) or target in map(str, allowed.get(kind, []))
        for kind, pattern in _MENTIONS.items()
        for target in re.findall(pattern, body.get("content") or "")
    )
