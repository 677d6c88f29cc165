"""Markdown as a Slack message, or as the next chunks of a stream."""

import re
from dataclasses import dataclass
from xml.sax.saxutils import escape

from botyard.channel import Outgoing, Place, Preview
from botyard_slack.api import Json

LABEL_LIMIT = 75
NOTIFICATION_LIMIT = 200
STATUS_LIMIT = 200
PLACEHOLDER = "Thinking…"

_MESSAGE, _PREVIEW = "botyard_message", "botyard_preview"
_PING_OPENER = re.compile(
    r"<(?=\\?@|\\?!(?:here|channel|everyone|group|subteam)|&#)|(?<![\w/])@(?=(?:here|channel|everyone)\b)",
    re.IGNORECASE,
)
_UNFINISHED_PING = re.compile(r"[<@][\\!&@a-zA-Z]{0,10}\Z")


def without_pings(markdown: str) -> str:
    """Break each mention with a zero-width space. Unlike `&lt;`, that reads the same in code as in prose."""
    return _PING_OPENER.sub("\\g<0>\N{ZERO WIDTH SPACE}", markdown)


def address(place: Place) -> Json:
    """The arguments of `chat.postMessage` that are not the message."""
    return {
        "channel": place.room,
        "thread_ts": place.thread or None,
        # Unfurling would have Slack fetch any address that the model writes.
        "unfurl_links": False,
        "unfurl_media": False,
    }


def render(message: Outgoing) -> Json:
    """A message, for `chat.postMessage` or `chat.update`."""
    text, ping = without_pings(message.text), _ping(message)
    # In a block of its own, the mention takes nothing from the limit on Markdown.
    blocks: list[Json] = [{"type": "section", "text": {"type": "mrkdwn", "text": ping}}] if ping else []
    blocks.append({"type": "markdown", "text": text})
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
    notification = f"{ping} {_notification(text)}".lstrip()
    return {"blocks": blocks, "text": notification, "metadata": _mark(_MESSAGE, message.key)}


def render_preview(preview: Preview) -> Json:
    text, status = without_pings(preview.text), _status(preview)
    blocks: list[Json] = [{"type": "markdown", "text": text}] if text.strip() else []
    if status:
        blocks.append({"type": "context", "elements": [{"type": "plain_text", "text": status}]})
    notification = _notification(text.strip() or status)
    return {"blocks": blocks, "text": notification, "metadata": _mark(_PREVIEW, preview.key)}


def render_caption(message: Outgoing) -> str:
    return f"{_ping(message)} {escape(without_pings(message.text))}".strip()


@dataclass(frozen=True)
class Stream:
    """What a stream has been sent. Each status is a task card, which is ticked when the next state comes."""

    text: str = ""
    status: str = ""
    tasks: int = 0

    def advance(self, preview: Preview) -> "tuple[list[Json], Stream] | None":
        """The chunks that lead to this state, and the stream after them. None if appending cannot do it."""
        # What may yet become a mention waits, since its break could not be put in afterwards.
        text = without_pings(_UNFINISHED_PING.sub("", preview.text))
        added = text[len(self.text) :]
        if not text.startswith(self.text) or without_pings(added) != added:
            return None
        status, tasks = _status(preview), self.tasks
        chunks: list[Json] = []
        if self.status and self.status != status:
            chunks.append(_task(preview, tasks, self.status, "complete"))
        if added:
            chunks.append({"type": "markdown_text", "text": added})
        if status and status != self.status:
            tasks += 1
            chunks.append(_task(preview, tasks, status, "in_progress"))
        return chunks, Stream(text, status, tasks)


def key_of(posted: Json) -> str | None:
    """The `Outgoing.key` that `render` put on a message."""
    return _marked(posted, _MESSAGE)


def is_preview(posted: Json) -> bool:
    """Whether `render` has yet to replace this. Until it does, a stream has no metadata."""
    return bool(_marked(posted, _PREVIEW)) or ("streaming_state" in posted and key_of(posted) is None)


def shows(posted: Json, preview: Preview) -> bool:
    tasks = [block.get("task_id") for block in posted.get("blocks", ())]
    return _marked(posted, _PREVIEW) == preview.key or _task_id(preview, 1) in tasks


def _mark(kind: str, key: str) -> Json:
    return {"event_type": kind, "event_payload": {"key": key}}


def _marked(posted: Json, kind: str) -> str | None:
    metadata = posted.get("metadata", {})
    return metadata.get("event_payload", {}).get("key") if metadata.get("event_type") == kind else None


def _task(preview: Preview, number: int, title: str, state: str) -> Json:
    return {"type": "task_update", "id": _task_id(preview, number), "title": title, "status": state}


def _task_id(preview: Preview, number: int) -> str:
    return f"{preview.key}-{number}"


def _status(preview: Preview) -> str:
    status = preview.status.strip() or ("" if preview.text.strip() else PLACEHOLDER)
    return _shorten(without_pings(status), STATUS_LIMIT)


def _ping(message: Outgoing) -> str:
    return f"<@{escape(message.mention)}>" if message.mention else ""


def _notification(text: str) -> str:
    return escape(_shorten(text, NOTIFICATION_LIMIT))


def _shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
