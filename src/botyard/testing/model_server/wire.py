"""What a provider's wire format has to translate."""

import json
import re
from abc import ABC, abstractmethod
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any, TypeAlias

from botyard.common.images import Image
from botyard.models.contract import Response
from botyard.models.messages import Message, Reply, Text, ToolReturn
from botyard.testing.script import TOOL_NAME, Fail

Json: TypeAlias = dict[str, Any]
Event: TypeAlias = Json | str


class Wire(ABC):
    path: str

    @abstractmethod
    def instructions(self, body: Json) -> str: ...

    @abstractmethod
    def tools(self, body: Json) -> list[str]: ...

    @abstractmethod
    def history(self, body: Json) -> Iterator[Message]: ...

    @abstractmethod
    def violations(self, body: Json) -> Iterator[str]:
        """What this provider refuses, beyond what they all do."""

    @abstractmethod
    def content(self, reply: Reply) -> Iterator[Event]:
        """The stream up to the end of the reply's last part."""

    @abstractmethod
    def ending(self, response: Response) -> Iterator[Event]:
        """The rest of the stream, which says that the reply is complete."""

    def error(self, failure: Fail) -> Json:
        return {"error": {"message": failure.message, "type": "error", "code": failure.code}}

    def events(self, response: Response) -> Iterator[Event]:
        yield from self.content(response.reply)
        yield from self.ending(response)

    def unfinished(self, text: str, model: str) -> Iterator[Event]:
        return self.content(Reply(parts=[Text(text=text)], model=model))

    def signature(self, signed: str) -> str:
        """A signature that no other wire format accepts."""
        return b64encode(sha256(f"{self.path} {signed}".encode()).hexdigest()[:24].encode()).decode()


def chunks(text: str) -> list[str]:
    """The text in up to three pieces."""
    size = len(text) // 3 + 1
    return [text[start : start + size] for start in range(0, len(text), size)]


def plain(content: str | list[Json] | None) -> str:
    """The text of content that is either a string or a list of blocks."""
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content or [])


def images_in(content: str | list[Json] | None) -> tuple[Image, ...]:
    """In whichever format the blocks are."""
    blocks = content if isinstance(content, list) else []
    return tuple(filter(None, map(_image, blocks)))


def _image(block: Json) -> Image | None:
    match block:
        case {"source": {"media_type": media_type, "data": data}}:
            pass
        case {"inlineData": blob} | {"inline_data": blob}:
            media_type, data = blob["mime_type"], blob["data"]
        case {"image_url": {"url": url}} | {"image_url": url}:
            media_type, _, data = url.removeprefix("data:").partition(";base64,")
        case _:
            return None
    return Image(b64decode(data, altchars="-_"), media_type)


def is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def openai_result(call_id: str, name: str, text: str) -> ToolReturn:
    """OpenAI's formats have no mark for a failed call, so its result comes as `{"error": TEXT}`."""
    if is_json_object(text) and list(failed := json.loads(text)) == ["error"]:
        return ToolReturn(call_id=call_id, name=name, text=str(failed["error"]), is_error=True)
    return ToolReturn(call_id=call_id, name=name, text=text)


def malformed_calls(history: Iterable[Message], id_pattern: str) -> Iterator[str]:
    calls = [call for message in history if isinstance(message, Reply) for call in message.calls]
    for call in calls:
        if not re.fullmatch(id_pattern, call.id):
            yield f"'{call.id}' is not a valid call id"
        if not re.fullmatch(TOOL_NAME, call.name):
            yield f"'{call.name}' is not a valid tool name"
        if not is_json_object(call.arguments):
            yield f"the arguments of {call.id} are not a JSON object"
    if len({call.id for call in calls}) < len(calls):
        yield "two calls have the same id"
