"""What Telegram refuses in a message, and what it finds in one."""

import json
import re
from itertools import accumulate
from typing import Any, TypeAlias

from botyard.channel import Button, utf16_length

Json: TypeAlias = dict[str, Any]

_FORMATS = {"bold", "italic", "underline", "strikethrough", "spoiler", "code", "pre", "blockquote"}
_FORMATS |= {"expandable_blockquote", "text_link", "text_mention"}
_FOUND = {
    "mention": re.compile(r"(?<!\w)@[A-Za-z0-9_]{2,32}(?!\w)"),
    "bot_command": re.compile(r"(?<![\w/<>])/[A-Za-z0-9_]{1,64}(@[A-Za-z0-9_]{3,32})?(?![\w/<>])"),
}


class Refusal(Exception):
    """An answer with `ok: false`."""

    def __init__(self, status: int, description: str, **parameters: int) -> None:
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description, "parameters": parameters}


class Violation(Refusal):
    """A request that breaks a limit which the bot could have known."""

    def __init__(self, problem: str) -> None:
        super().__init__(400, f"Bad Request: {problem}")


def find_entities(text: str) -> list[Json]:
    return [
        {"type": kind, "offset": utf16_length(text[: found.start()]), "length": len(found[0])}
        for kind, pattern in _FOUND.items()
        for found in pattern.finditer(text)
    ]


def read_text(form: Json, field: str = "text", *, may_be_empty: bool = False) -> tuple[str, list[Json]]:
    """A request's `text` or `caption`, and its entities."""
    is_caption = field == "caption"
    text = form.get(field, "")
    entities = json.loads(form.get("caption_entities" if is_caption else "entities", "[]"))
    if "parse_mode" in form:
        raise Violation("this fake reads entities, not parse_mode")
    if not (text.strip() or may_be_empty):
        raise Violation("message text is empty")
    if len(text) > (1_024 if is_caption else 4_096):
        raise Violation("message caption is too long" if is_caption else "message is too long")
    boundaries = {0, *accumulate(map(utf16_length, text))}
    for entity in entities:
        if entity["type"] not in _FORMATS:
            raise Violation("can't parse MessageEntity: unsupported type specified")
        if entity["length"] <= 0 or not {entity["offset"], entity["offset"] + entity["length"]} <= boundaries:
            raise Violation("entity begins or ends outside the text or in the middle of a UTF-16 symbol")
        if entity["type"] == "text_link" and not re.match(r"(?i)tg:|https?://[^/\s]+\.\w", entity["url"]):
            raise Violation(f"entity URL '{entity['url']}' is invalid: Wrong HTTP URL")
    return text, entities


def read_commands(form: Json) -> list[Json]:
    commands: list[Json] = json.loads(form.get("commands", "[]"))
    if len(commands) > 100:
        raise Violation("BOT_COMMANDS_TOO_MUCH")
    if not all(re.fullmatch(r"[a-z0-9_]{1,32}", command["command"]) for command in commands):
        raise Violation("BOT_COMMAND_INVALID")
    if not all(1 <= len(command["description"]) <= 256 for command in commands):
        raise Violation("BOT_COMMAND_DESCRIPTION_INVALID")
    return commands


def read_buttons(markup: Json) -> tuple[Button, ...]:
    keys = [key for row in markup.get("inline_keyboard", []) for key in row]
    if not all(key.get("text") and 1 <= len(key.get("callback_data", "").encode()) <= 64 for key in keys):
        raise Violation("BUTTON_DATA_INVALID")
    return tuple(Button(key["text"], key["callback_data"]) for key in keys)


def pings(text: str, entities: list[Json]) -> bool:
    if any(e["type"] == "text_mention" or e.get("url", "").lower().startswith("tg://user") for e in entities):
        return True
    code = [range(e["offset"], e["offset"] + e["length"]) for e in entities if e["type"] in ("code", "pre")]
    mentions = [entity["offset"] for entity in find_entities(text) if entity["type"] == "mention"]
    return any(not any(offset in span for span in code) for offset in mentions)
