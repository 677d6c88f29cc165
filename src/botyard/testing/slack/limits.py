"""What Slack accepts in a post, and what it makes of one."""

import re
from collections.abc import Iterator

from botyard.channel import Button, Place, utf16_length
from botyard.testing.platform import Post
from botyard.testing.slack.workspace import Json, Refusal

_PING = re.compile(r"<(@\w+|!(here|channel|everyone|subteam\^\w+))(\|[^>]*)?>")
_BUILT_IN = ("/away", "/dnd", "/invite", "/join", "/leave", "/me", "/remind", "/search", "/status", "/topic")

PER_MINUTE = {
    "chat.startStream": 20,
    "chat.stopStream": 20,
    "chat.appendStream": 100,
    "chat.update": 50,
    "chat.delete": 50,
    "conversations.history": 50,
    "conversations.replies": 50,
}
"""The calls that Slack promises an app, over the whole workspace."""


def check_post(post: Json, *, editing: bool = False) -> None:
    for code, why in _broken_limits(post, longest_text=4_000 if editing else 40_000):
        raise Refusal(code, why)


def check_chunk(chunk: Json) -> None:
    if chunk["type"] == "markdown_text":
        if not 1 <= utf16_length(chunk["text"]) <= 12_000:
            raise Refusal("invalid_chunks", "a Markdown chunk takes 1 to 12,000 characters")
    elif not 1 <= len(chunk["title"]) <= 256:
        raise Refusal("invalid_chunks", "a task's title takes 1 to 256 characters")


def check_manifest(manifest: Json) -> None:
    commands = [each["command"] for each in manifest["features"]["slash_commands"]]
    if len(manifest["display_information"]["name"]) > 35:
        raise ValueError("An app's name takes at most 35 characters.")
    if len(set(commands)) != len(commands) or len(commands) > 50:
        raise ValueError("An app takes at most 50 slash commands, each with a name of its own.")
    for command in commands:
        if command in _BUILT_IN or not re.fullmatch(r"/[a-z0-9_-]{1,31}", command):
            raise ValueError(f"The slash command {command} has an invalid name.")


def _broken_limits(post: Json, longest_text: int) -> Iterator[tuple[str, str]]:
    """Slack's error code and an explanation, for each limit that a message breaks."""
    blocks = post.get("blocks", [])
    if not (blocks or post.get("text") or post.get("markdown_text")):
        yield "no_text", "the message is empty"
    if "markdown_text" in post and (blocks or "text" in post):
        yield "markdown_text_conflict", "markdown_text cannot go with text or blocks"
    if utf16_length(post.get("text", "")) > longest_text:
        yield "msg_too_long", f"text is over {longest_text:,} characters"
    if utf16_length("".join(_markdown(post))) > 12_000:
        yield "msg_too_long", "the Markdown is over 12,000 characters"
    if not all(_markdown(post)):
        yield "invalid_blocks", "a markdown block is empty"
    if len(blocks) > 50:
        yield "invalid_blocks", "there are over 50 blocks"
    if any(utf16_length(section) > 3_000 for section in _sections(post)):
        yield "invalid_blocks", "a section is over 3,000 characters"
    for row in _button_rows(post):
        if not 1 <= len(row) <= 25:
            yield "invalid_blocks", "an actions block takes 1 to 25 elements"
        if len({button["action_id"] for button in row}) < len(row):
            yield "invalid_blocks", "two buttons share an action_id"
        for button in row:
            fields = {"label": button["text"]["text"], **button}
            for name, limit in ("label", 75), ("action_id", 255), ("value", 2_000):
                if not 1 <= len(fields[name]) <= limit:
                    yield "invalid_blocks", f"a button's {name} takes 1 to {limit} characters"


def kept_fields(post: Json) -> Json:
    """What is stored of a post. Metadata with an odd `event_type` vanishes without an error."""
    kept = {"text": post.get("text") or post.get("markdown_text", "")}
    if "blocks" in post:
        kept["blocks"] = post["blocks"]
    if re.fullmatch(r"\w+", post.get("metadata", {}).get("event_type", "")):
        kept["metadata"] = post["metadata"]
    return kept


def as_post(ts: str, place: Place, post: Json) -> Post:
    shown = "\n".join(filter(None, map(_shown, post.get("blocks", [])))) or post.get("text", "")
    buttons = tuple(Button(each["text"]["text"], each["value"]) for row in _button_rows(post) for each in row)
    return Post(ts, place, shown, buttons, pings=bool(_PING.search(f"{shown}\n{post.get('text', '')}")))


def button_labelled(label: str, message: Json) -> Json:
    for row in _button_rows(message):
        for button in row:
            if button["text"]["text"] == label:
                return button
    raise LookupError(f"The post has no button labelled '{label}'.")


def _shown(block: Json) -> str:
    match block["type"]:
        case "markdown":
            return str(block["text"])
        case "section":
            return str(block["text"]["text"])
        case "context":
            return " ".join(element["text"] for element in block["elements"])
        case "task_card" if block["status"] == "in_progress":
            return str(block["title"])
    return ""


def _blocks(post: Json, kind: str) -> list[Json]:
    return [block for block in post.get("blocks", []) if block["type"] == kind]


def _markdown(post: Json) -> list[str]:
    if "markdown_text" in post:
        return [post["markdown_text"]]
    return [block["text"] for block in _blocks(post, "markdown")]


def _sections(post: Json) -> list[str]:
    return [block["text"]["text"] for block in _blocks(post, "section")]


def _button_rows(post: Json) -> list[list[Json]]:
    return [block["elements"] for block in _blocks(post, "actions")]
