"""What Slack accepts in a post, and what it makes of one."""

import re
from collections.abc import Iterator

from botyard.channel import Button, Place, utf16_length
from botyard.testing.platform import Post
from botyard.testing.slack.workspace import Json

_PING = re.compile(r"<(@\w+|!(here|channel|everyone|subteam\^\w+))(\|[^>]*)?>")


def broken_limits(post: Json) -> Iterator[tuple[str, str]]:
    """Slack's error code and an explanation, for each limit that `chat.postMessage` arguments break."""
    blocks = post.get("blocks", [])
    if not (blocks or post.get("text") or post.get("markdown_text")):
        yield "no_text", "the message is empty"
    if "markdown_text" in post and (blocks or "text" in post):
        yield "markdown_text_conflict", "markdown_text cannot go with text or blocks"
    if utf16_length(post.get("text", "")) > 40_000:
        yield "msg_too_long", "text is over 40,000 characters"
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
    kept = {"text": post.get("text") or post.get("markdown_text", ""), "blocks": post.get("blocks", [])}
    if re.fullmatch(r"\w+", post.get("metadata", {}).get("event_type", "")):
        kept["metadata"] = post["metadata"]
    return kept


def as_post(ts: str, place: Place, post: Json) -> Post:
    shown = "\n".join([*_markdown(post), *_sections(post)]) or post.get("text", "")
    buttons = tuple(Button(each["text"]["text"], each["value"]) for row in _button_rows(post) for each in row)
    return Post(ts, place, shown, buttons, pings=bool(_PING.search(f"{shown}\n{post.get('text', '')}")))


def button_labelled(label: str, message: Json) -> Json:
    for row in _button_rows(message):
        for button in row:
            if button["text"]["text"] == label:
                return button
    raise LookupError(f"The post has no button labelled '{label}'.")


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
