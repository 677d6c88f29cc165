"""What a provider's wire format has to translate."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, TypeAlias

from botyard.models.contract import Response
from botyard.models.messages import Message, Reply, Text
from botyard.testing.script import Fail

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
