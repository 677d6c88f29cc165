"""A model that says what a test tells it to, and is as strict about its input as a real provider."""

import asyncio
import json
import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from inspect import isawaitable
from itertools import count, takewhile
from typing import Any, Self, TypeAlias

from botyard.agent.summary import BRIEF
from botyard.common.images import Image
from botyard.definitions.models import ModelSpec
from botyard.models.contract import ModelError, Overflow, Progress, Request, Response, Usage
from botyard.models.messages import Message, Prompt, Reply, Text, Thinking, ToolCall, ToolReturn
from botyard.models.window import Window, smallest_room

TOOL_NAME = r"[A-Za-z0-9_-]{1,64}"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
"""What every scripted reply reports as its usage."""
WINDOW = 200_000
"""That of a `ScriptedModel`, unless the bot's file states a `context_window`."""
SUMMARY = "The conversation went on for a while."


class Call:
    """A tool call for the model to make."""

    def __init__(self, name: str, /, **arguments: Any) -> None:
        self.name = name
        self.arguments = json.dumps(arguments)

    @classmethod
    def raw(cls, name: str, arguments: str) -> Self:
        """A call with exactly these arguments, which need not be JSON."""
        call = cls(name)
        call.arguments = arguments
        return call


@dataclass(frozen=True)
class Think:
    """Reasoning, which comes signed and must be sent back unchanged."""

    text: str


@dataclass(frozen=True)
class CutShort:
    """A reply that hits the limit on its length."""

    text: str


@dataclass(frozen=True)
class Fail:
    status: int
    retry_after: float | str | None = None
    """Seconds, or an HTTP date."""
    code: str | None = None
    message: str = "The script says to fail."


TOO_LONG = Fail(400, code="context_length_exceeded", message="prompt is too long")


@dataclass(frozen=True)
class Hang:
    """Never answer."""


@dataclass(frozen=True)
class Drop:
    """Stream some text, and stop before the end of the reply."""

    text: str = "This reply was cut in the mid"
    cleanly: bool = False
    """End the HTTP response properly, as a proxy may, instead of breaking the connection."""


Piece: TypeAlias = str | Call | Think
Answer: TypeAlias = Piece | Sequence[Piece] | CutShort | Fail | Hang | Drop


@dataclass(frozen=True)
class Seen:
    """One request, as the model saw it."""

    instructions: str
    tools: list[str]
    history: list[Message]
    model: str
    body: dict[str, Any] = field(default_factory=dict, repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    """With names in lower case."""

    @property
    def is_summary(self) -> bool:
        """It asks for a summary of a long conversation."""
        return self.instructions == BRIEF

    @property
    def last(self) -> Message:
        return self.history[-1]

    @property
    def prompt(self) -> str:
        """The text of the latest prompt."""
        return next((message.text for message in reversed(self.history) if isinstance(message, Prompt)), "")

    @property
    def results(self) -> list[ToolReturn]:
        """The results of the latest reply's calls."""
        since_reply = takewhile(lambda message: not isinstance(message, Reply), reversed(self.history))
        return [message for message in since_reply if isinstance(message, ToolReturn)][::-1]

    @property
    def images(self) -> list[Image]:
        """Those of every prompt and result, the oldest first."""
        return [
            image for message in self.history if not isinstance(message, Reply) for image in message.images
        ]


Script: TypeAlias = Callable[[Seen], Answer | Awaitable[Answer]]


def _violations(seen: Seen) -> Iterator[str]:
    for name in seen.tools:
        if not re.fullmatch(TOOL_NAME, name):
            yield f"'{name}' is not a valid tool name"
    if len(set(seen.tools)) < len(seen.tools):
        yield "two tools have the same name"
    if not seen.history or isinstance(seen.last, Reply):
        yield "the history does not end with a prompt or a result"
    unanswered: list[str] = []
    for message in seen.history:
        if isinstance(message, ToolReturn):
            if message.call_id in unanswered:
                unanswered.remove(message.call_id)
            else:
                yield f"the result for {message.call_id} answers no open call"
            continue
        yield from (f"call {call_id} has no result right after its reply" for call_id in unanswered)
        unanswered = [call.id for call in message.calls] if isinstance(message, Reply) else []
        if isinstance(message, Reply) and not (message.text or message.calls):
            yield "an assistant message is empty"
    yield from (f"call {call_id} has no result" for call_id in unanswered)


class Scripted:
    """Answers from the queue, then from the script, and without either echoes the prompt."""

    def __init__(self, script: Script | None = None) -> None:
        self.script = script
        self.summariser: Script = lambda seen: SUMMARY
        """Answers the requests for a summary, which leave the queue and the script alone."""
        self.usage: Callable[[Seen], Usage] = lambda seen: Usage(INPUT_TOKENS, OUTPUT_TOKENS)
        self.requests: list[Seen] = []
        self.violations: list[str] = []
        """Why requests were refused. A test should leave this empty."""
        self._queued: deque[Answer] = deque()
        self._call_numbers = count(1)

    def queue(self, *answers: Answer) -> None:
        self._queued.extend(answers)

    async def _answer(self, seen: Seen, violations: Sequence[str] = ()) -> Response | Fail | Drop:
        self.requests.append(seen)
        if found := [*violations, *_violations(seen)]:
            self.violations += found
            return Fail(400, message="; ".join(found))
        answer = await self._next_answer(seen)
        if isinstance(answer, Hang):
            return await asyncio.Future[Response]()
        if isinstance(answer, Fail | Drop):
            return answer
        said = answer.text if isinstance(answer, CutShort) else answer
        pieces = [said] if isinstance(said, str | Call | Think) else said
        reply = Reply(parts=[self._part(piece) for piece in pieces if piece], model=seen.model)
        return Response(reply, self.usage(seen), cut_short=isinstance(answer, CutShort))

    async def _next_answer(self, seen: Seen) -> Answer:
        if seen.is_summary:
            answer = self.summariser(seen)
        elif self._queued:
            return self._queued.popleft()
        elif self.script is None:
            return f"You said: {seen.prompt}"
        else:
            answer = self.script(seen)
        return await answer if isawaitable(answer) else answer

    def _part(self, piece: Piece) -> Text | Thinking | ToolCall:
        if isinstance(piece, Call):
            return ToolCall(id=f"call_{next(self._call_numbers)}", name=piece.name, arguments=piece.arguments)
        return Thinking(text=piece.text) if isinstance(piece, Think) else Text(text=piece)


class ScriptedModel(Scripted):
    """A model, and a source of it, in this process. It never retries: a failure is a `ModelError`."""

    name = "scripted:model"
    calls_tools = True
    notice: str | None = None

    def get(self, specs: Sequence[ModelSpec]) -> Self:
        return self

    def window(self, specs: Sequence[ModelSpec]) -> Window:
        return Window(smallest_room(WINDOW, specs))

    async def measure(self, specs: Sequence[ModelSpec]) -> Window:
        return self.window(specs)

    async def warm_up(self, progress: Progress) -> None:
        """There is nothing to load."""

    async def close(self) -> None:
        """There is nothing to release."""

    async def respond(self, request: Request, progress: Progress) -> Response:
        # As a provider gets it: without empty replies, and with each stamp in its prompt's text.
        history = [
            Prompt(text=message.full_text, images=message.images) if isinstance(message, Prompt) else message
            for message in request.history
            if not isinstance(message, Reply) or message.text or message.calls
        ]
        tools = [tool.name for tool in request.tools]
        outcome = await self._answer(Seen(request.instructions, tools, history, self.name))
        if isinstance(outcome, Fail):
            error = Overflow if outcome.code == TOO_LONG.code else ModelError
            raise error("The model could not answer.", f"HTTP {outcome.status}: {outcome.message}")
        if isinstance(outcome, Drop):
            progress.text(outcome.text)
            raise ModelError("The model could not answer.", "The reply was cut off.")
        if text := outcome.reply.text:
            progress.text(text[: len(text) // 2 + 1])
            progress.text(text)
        return outcome
