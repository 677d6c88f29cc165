"""Slack's markup to readable text, and Markdown to a Slack message."""

import re
from collections.abc import Mapping
from xml.sax.saxutils import escape, unescape  # The same three entities as Slack's, and no others.

from botyard.channel import Outgoing
from botyard_slack.api import Json

LABEL_LIMIT = 75
PREVIEW_LIMIT = 200

_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_BRACKETED = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_PING_OPENER = re.compile(
    r"<(?=\\?@|\\?!(?:here|channel|everyone|group|subteam)|&#)|(?<![\w/])@(?=(?:here|channel|everyone)\b)",
    re.IGNORECASE,
)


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


def without_pings(markdown: str) -> str:
    """Break each mention with a zero-width space. Unlike `&lt;`, that reads the same in code as in prose."""
    return _PING_OPENER.sub("\\g<0>\N{ZERO WIDTH SPACE}", markdown)


def render(message: Outgoing) -> Json:
    """The arguments of `chat.postMessage`."""
    text = without_pings(message.text)
    blocks: list[Json] = [{"type": "markdown", "text": text}]
    buttons = [
        {
            "type": "button",
            "action_id": f"choice_{number}",
            "text": {"type": "plain_text", "text": _shorten(button.label, LABEL_LIMIT)},
            "value": button.value,
        }
        for number, button in enumerate(message.buttons)
    ]
    if buttons:
        blocks.append({"type": "actions", "elements": buttons})
    return {
        "channel": message.place.room,
        "thread_ts": message.place.thread or None,
        "blocks": blocks,
        "text": escape(_shorten(text, PREVIEW_LIMIT)),
        "metadata": {"event_type": "botyard_message", "event_payload": {"key": message.key}},
        # A preview would have Slack fetch any address that the model writes.
        "unfurl_links": False,
        "unfurl_media": False,
    }


def key_of(posted: Json) -> str | None:
    """The `Outgoing.key` that `render` put on a message."""
    key: str | None = posted.get("metadata", {}).get("event_payload", {}).get("key")
    return key


def _shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
