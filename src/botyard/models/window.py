"""How much a model can read, and how much of that a request takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from botyard.definitions.models import ModelSpec
from botyard.models.messages import Message, Reply, ToolCall

UNKNOWN_WINDOW = 32_000
"""Tokens, for a model whose window is neither stated nor published."""
LONGEST_USUAL_REPLY = 16_000

BYTES_IN_A_TOKEN = 3
"""Prose has nearer 4, and JSON and Chinese about 3."""
TOKENS_AROUND_A_MESSAGE = 8
TOKENS_IN_AN_IMAGE = 1600


@dataclass(frozen=True)
class Window:
    room: int
    """The tokens that a request may have, which leaves enough for the reply."""
    summarises: bool = True
    """Whether the model can be trusted to write a summary."""


def room_in(tokens: int, spec: ModelSpec) -> int:
    return tokens - min(spec.max_tokens or min(tokens // 4, LONGEST_USUAL_REPLY), tokens // 2)


def smallest_room(tokens: int, specs: Sequence[ModelSpec]) -> int:
    """Of a first choice that reads so many tokens, and of those fallbacks whose window is stated."""
    stated = (room_in(spec.context_window, spec) for spec in specs if spec.context_window)
    return min([room_in(specs[0].context_window or tokens, specs[0]), *stated])


def tokens_in(text: str) -> int:
    """An estimate. No provider's tokenizer is at hand, and running one would slow every turn."""
    return len(text.encode(errors="replace")) // BYTES_IN_A_TOKEN


def tokens_in_json(value: object) -> int:
    return len(to_json(value)) // BYTES_IN_A_TOKEN


def size_of(messages: Iterable[Message]) -> int:
    total = 0
    for message in messages:
        total += TOKENS_AROUND_A_MESSAGE
        if isinstance(message, Reply):
            for part in message.parts:
                total += _size_of_call(part) if part.kind == "call" else tokens_in(part.text)
        else:
            total += tokens_in(message.full_text) + TOKENS_IN_AN_IMAGE * len(message.images)
    return total


def start_of(text: str, tokens: int) -> str:
    return text.encode(errors="replace")[: tokens * BYTES_IN_A_TOKEN].decode(errors="ignore")


def _size_of_call(call: ToolCall) -> int:
    return TOKENS_AROUND_A_MESSAGE + tokens_in(f"{call.id}{call.name}{call.arguments}")
