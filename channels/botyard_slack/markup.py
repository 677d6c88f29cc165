"""Slack's markup and blocks as readable text."""

import re
from collections.abc import Mapping
from xml.sax.saxutils import escape, unescape  # The same three entities as Slack's, and no others.

from botyard_slack.api import Json

_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_BRACKETED = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def mentioned(markup: str) -> set[str]:
    return set(_MENTION.findall(markup))


def readable(markup: str, names: Mapping[str, str], bot_user: str) -> str:
    def unwrap(match: re.Match[str]) -> str:
        target, label = match.groups()
        sigil, name = target[0], target[1:]
        if sigil == "@":
            return f"@{names.get(name) or label or name}"
        if sigil == "#":
            return f"#{label or name}"
        if sigil == "!":
            return label or f"@{name}"
        if label and target in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}"):
            return label  # Slack made the link; the person typed only this.
        return f"{label} ({target})" if label else target

    without_bot = re.sub(rf"<@{bot_user}(?:\|[^<>]*)?>[:,]? ?", "", markup)
    return unescape(_BRACKETED.sub(unwrap, without_bot)).strip()


def markup_of(message: Json) -> str:
    """All that a message says. An app's `text` is often just a notification, with the rest in other parts."""
    if not message.get("bot_id"):
        return str(message.get("text", ""))
    parts = [_lines(message.get("blocks", [])) or message.get("text", "")]
    for card in message.get("attachments", ()):
        said = [card.get("pretext"), card.get("title"), card.get("text"), _lines(card.get("blocks", []))]
        said += [f"{field.get('title', '')}: {field.get('value', '')}" for field in card.get("fields", ())]
        parts += said if any(said) else [card.get("fallback")]
    return "\n".join(filter(None, parts))


def _lines(blocks: list[Json]) -> str:
    return "\n".join(filter(None, map(_markup, blocks)))


def _markup(block: Json) -> str:
    inner = block.get("elements", [])
    match block["type"]:
        case "mrkdwn":
            return str(block["text"])
        case "markdown" | "plain_text" | "text":
            return escape(block["text"])
        case "link":
            return f"<{block['url']}|{escape(block.get('text', ''))}>"
        case "user":
            return f"<@{block['user_id']}>"
        case "channel":
            return f"<#{block['channel_id']}>"
        case "emoji":
            return f":{block['name']}:"
        case "section" | "header":
            return _lines([part for part in (block.get("text"), *block.get("fields", ())) if part])
        case "rich_text" | "rich_text_list" | "context":
            return _lines(inner)
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            return "".join(map(_markup, inner))
    return ""
