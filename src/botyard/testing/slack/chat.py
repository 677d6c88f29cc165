"""The bot's messages: posted, streamed, edited and deleted."""

from collections.abc import Callable
from dataclasses import replace

from botyard.channel import Place, Upload, utf16_length
from botyard.testing.platform import FakePlatform, Post
from botyard.testing.slack.limits import as_post, check_chunk, check_post, kept_fields
from botyard.testing.slack.workspace import AS_THE_BOT, BOT_USER, Json, Refusal, Workspace


class Chat:
    def __init__(
        self, platform: FakePlatform, workspace: Workspace, echo: Callable[[str, Json], None]
    ) -> None:
        self._platform = platform
        self._workspace = workspace
        self._echo = echo
        self._in_chunks: dict[str, bool] = {}
        """By the `ts` of each live stream, whether it takes `chunks` or `markdown_text`."""
        self._stopped_by_user: set[str] = set()

    def post(self, arguments: Json) -> Json:
        place = self._workspace.place(arguments["channel"], arguments.get("thread_ts", ""))
        check_post(arguments)
        message = self.add(place, kept_fields(arguments))
        return {"channel": place.room, "ts": message["ts"], "message": message}

    def add(self, place: Place, fields: Json, file: Upload | None = None) -> Json:
        message = self._workspace.add(place.room, place.thread, AS_THE_BOT | fields)
        post = as_post(message["ts"], place, message)
        if file:  # The file's id is all that Slack tells the bot.
            post = replace(post, id=message["files"][0]["id"], file=file)
        self._platform.posts.append(post)
        self._platform.history.append(post)
        self._echo(place.room, message)
        return message

    def update(self, arguments: Json) -> Json:
        message = self._settled(arguments)
        check_post(arguments, editing=True)
        message.update(kept_fields(arguments))
        self._show(message)
        change = {"type": "message", "subtype": "message_changed", "ts": self._workspace.next_ts()}
        self._echo(arguments["channel"], {**change, "hidden": True, "message": dict(message)})
        return {"channel": arguments["channel"], "ts": message["ts"]}

    def delete(self, arguments: Json) -> Json:
        ts = self._settled(arguments)["ts"]
        self._workspace.remove(arguments["channel"], ts)
        self._platform.posts.remove(self._post_of(ts))
        return {"channel": arguments["channel"], "ts": ts}

    def start_stream(self, arguments: Json) -> Json:
        place = self._workspace.place(arguments["channel"], arguments.get("thread_ts", ""))
        if not place.thread:
            raise Refusal("invalid_thread_ts", "a stream must be in a thread")
        for name in "recipient_team_id", "recipient_user_id":
            if not (place.room.startswith("D") or arguments.get(name)):
                raise Refusal(f"missing_{name}", "a stream in a room needs a recipient")
        message = self.add(place, {"streaming_state": "in_progress", **_extended([], arguments)})
        self._in_chunks[message["ts"]] = "chunks" in arguments
        return {"channel": place.room, "ts": message["ts"]}

    def append_stream(self, arguments: Json) -> Json:
        message = self._own(arguments)
        if (ts := message["ts"]) not in self._in_chunks:
            raise Refusal(
                "stopped_by_user" if ts in self._stopped_by_user else "message_not_in_streaming_state"
            )
        if ("markdown_text" if self._in_chunks[ts] else "chunks") in arguments:
            raise Refusal("streaming_mode_mismatch", "a stream takes either chunks or markdown_text")
        message.update(_extended(message["blocks"], arguments))
        self._show(message)
        return {"channel": arguments["channel"], "ts": ts}

    def stop_stream(self, arguments: Json) -> Json:
        answer = self.append_stream(arguments)
        message = self._own(arguments)
        blocks = message["blocks"] + arguments.get("blocks", [])
        message.update(kept_fields(arguments | {"text": message["text"], "blocks": blocks}))
        self._end(message)
        self._show(message)
        return answer

    def end_streams(self, place: Place | None = None, *, by_user: bool = False) -> list[str]:
        """End the live streams in one place, or everywhere, from Slack's side. Returns the `ts` of each."""
        ended = [post for post in map(self._post_of, self._in_chunks) if place in (None, post.place)]
        for post in ended:
            self._end(self._workspace.messages[post.place.room][post.id])
            if by_user:
                self._stopped_by_user.add(post.id)
        return [post.id for post in ended]

    def _end(self, message: Json) -> None:
        message["streaming_state"] = "completed"
        del self._in_chunks[message["ts"]]

    def _own(self, arguments: Json) -> Json:
        room = self._workspace.place(arguments["channel"]).room
        message = self._workspace.messages[room].get(arguments["ts"])
        if not message or message.get("subtype") == "tombstone":
            raise Refusal("message_not_found")
        if message.get("user") != BOT_USER:
            raise Refusal("cant_update_message", "the message is somebody else's")
        return message

    def _settled(self, arguments: Json) -> Json:
        message = self._own(arguments)
        if message["ts"] in self._in_chunks:
            raise Refusal("streaming_state_conflict")
        return message

    def _post_of(self, ts: str) -> Post:
        return next(post for post in self._platform.posts if post.id == ts)

    def _show(self, message: Json) -> None:
        before = self._post_of(message["ts"])
        if (now := as_post(before.id, before.place, message)) != before:
            self._platform.posts[self._platform.posts.index(before)] = now
            self._platform.history.append(now)


def _extended(blocks: list[Json], arguments: Json) -> Json:
    """A stream's text and blocks once it has taken a call's chunks."""
    if "chunks" in arguments and "markdown_text" in arguments:
        raise Refusal("cannot_provide_both_markdown_text_and_chunks", "a call takes one of the two")
    text = "".join(block["text"] for block in blocks if block["type"] == "markdown")
    cards = {block["task_id"]: block for block in blocks if block["type"] == "task_card"}
    text += arguments.get("markdown_text", "")
    for chunk in arguments.get("chunks", []):
        check_chunk(chunk)
        if chunk["type"] == "markdown_text":
            text += chunk["text"]
        else:
            card = {"task_id": chunk["id"], "title": chunk["title"], "status": chunk["status"]}
            cards[chunk["id"]] = {"type": "task_card", **card}
    if utf16_length(text) > 12_000:
        raise Refusal("msg_too_long", "the Markdown is over 12,000 characters")
    markdown = [{"type": "markdown", "text": text}] if text else []
    return {"text": text, "blocks": [*markdown, *cards.values()]}
