"""Between our messages and pydantic-ai's."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from pydantic_ai import messages as ai
from pydantic_core import to_jsonable_python

from botyard.models.messages import Message, Prompt, Reply, Text, Thinking, ToolCall, ToolReturn

_OPAQUE_IN_PART = ("id", "signature", "provider_name", "provider_details")
_OPAQUE_IN_REPLY = (
    "model_name",
    "provider_name",
    "provider_response_id",
    "provider_details",
    "canonical_system",
    "finish_reason",
)


def to_messages(history: Iterable[Message]) -> Iterator[ai.ModelMessage]:
    for is_reply, run in groupby(history, lambda message: isinstance(message, Reply)):
        if is_reply:
            yield from (_response(message) for message in run if isinstance(message, Reply))
        else:
            yield ai.ModelRequest(
                [_request_part(message) for message in run if not isinstance(message, Reply)]
            )


def to_reply(response: ai.ModelResponse, model: str) -> Reply:
    parts: list[Text | Thinking | ToolCall] = []
    for part in response.parts:
        opaque = _opaque(part, _OPAQUE_IN_PART)
        if isinstance(part, ai.TextPart) and (part.content or part.provider_details):
            parts.append(Text(text=part.content, opaque=opaque))
        elif isinstance(part, ai.ThinkingPart):
            parts.append(Thinking(text=part.content, opaque=opaque))
        elif isinstance(part, ai.ToolCallPart):
            arguments = (
                json.dumps(part.args, ensure_ascii=False) if isinstance(part.args, dict) else part.args
            )
            parts.append(
                ToolCall(
                    id=part.tool_call_id, name=part.tool_name, arguments=arguments or "{}", opaque=opaque
                )
            )
    return Reply(parts=parts, model=model, opaque=_opaque(response, _OPAQUE_IN_REPLY))


def _opaque(holder: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: to_jsonable_python(value) for name in names if (value := getattr(holder, name, None))}


def _request_part(message: Prompt | ToolReturn) -> ai.UserPromptPart | ai.ToolReturnPart:
    images = [ai.BinaryContent(image.data, media_type=image.media_type) for image in message.images]
    content: str | list[str | ai.BinaryContent] = [message.text, *images] if images else message.text
    if isinstance(message, Prompt):
        return ai.UserPromptPart(content)
    return ai.ToolReturnPart(
        message.name, content, message.call_id, outcome="failed" if message.is_error else "success"
    )


def _response(reply: Reply) -> ai.ModelResponse:
    return ai.ModelResponse([_response_part(part) for part in reply.parts], **reply.opaque)


def _response_part(part: Text | Thinking | ToolCall) -> ai.ModelResponsePart:
    if isinstance(part, Text):
        return ai.TextPart(part.text, **part.opaque)
    if isinstance(part, Thinking):
        return ai.ThinkingPart(part.text, **part.opaque)
    return ai.ToolCallPart(part.name, part.arguments, part.id, **part.opaque)
