"""Google's Gemini API."""

import json
from base64 import urlsafe_b64decode
from collections.abc import Iterator

from botyard.models.contract import Response
from botyard.models.messages import Message, Prompt, Reply, Text, Thinking, ToolCall, ToolReturn
from botyard.testing.model_server.wire import Event, Json, Wire, chunks, images_in, malformed_calls, plain
from botyard.testing.script import Fail

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
_FOREIGN_CALL = b"skip_thought_signature_validator"
"""What Gemini takes for a signature on a call that another model made."""


class Gemini(Wire):
    path = "/v1beta/models/{model}:streamGenerateContent"

    def instructions(self, body: Json) -> str:
        return plain(body.get("systemInstruction", {}).get("parts"))

    def tools(self, body: Json) -> list[str]:
        return [
            function["name"] for tool in body.get("tools", []) for function in tool["functionDeclarations"]
        ]

    def history(self, body: Json) -> Iterator[Message]:
        for content in body["contents"]:
            if content["role"] == "model":
                yield Reply(parts=[_part(part) for part in content["parts"]])
            else:
                yield from (_input(part) for part in content["parts"])

    def violations(self, body: Json) -> Iterator[str]:
        yield from malformed_calls(self.history(body), r".+")
        if body["contents"][0]["role"] != "user":
            yield "the first turn is not the user's"
        for content in body["contents"]:
            if calls := [part for part in content["parts"] if "functionCall" in part]:
                signature = calls[0].get("thoughtSignature", "")
                own = self.signature(calls[0]["functionCall"]["name"])
                if urlsafe_b64decode(signature) not in (urlsafe_b64decode(own), _FOREIGN_CALL):
                    yield "a function call lacks its thought signature"

    def error(self, failure: Fail) -> Json:
        status = _STATUSES.get(failure.status, "INTERNAL")
        return {"error": {"code": failure.status, "message": failure.message, "status": status}}

    def content(self, reply: Reply) -> Iterator[Event]:
        for part in reply.parts:
            if isinstance(part, ToolCall):
                call = {"id": part.id, "name": part.name, "args": json.loads(part.arguments)}
                yield _chunk(reply, {"functionCall": call, "thoughtSignature": self.signature(part.name)})
            else:
                thought = isinstance(part, Thinking)
                yield from (_chunk(reply, {"text": piece, "thought": thought}) for piece in chunks(part.text))

    def ending(self, response: Response) -> Iterator[Event]:
        usage = response.usage
        tokens = {"promptTokenCount": usage.input_tokens, "candidatesTokenCount": usage.output_tokens}
        last = _chunk(
            response.reply, {"text": ""}, finishReason="MAX_TOKENS" if response.cut_short else "STOP"
        )
        yield last | {"usageMetadata": tokens | {"totalTokenCount": sum(tokens.values())}}


def _chunk(reply: Reply, part: Json, **candidate: str) -> Json:
    content = {"role": "model", "parts": [part]}
    return {"candidates": [{"content": content, **candidate}], "modelVersion": reply.model, "responseId": "1"}


def _part(part: Json) -> Text | Thinking | ToolCall:
    if call := part.get("functionCall"):
        return ToolCall(id=call["id"], name=call["name"], arguments=json.dumps(call["args"]))
    return Thinking(text=part["text"]) if part.get("thought") else Text(text=part["text"])


def _input(part: Json) -> Prompt | ToolReturn:
    if result := part.get("functionResponse"):
        ((key, text),) = result["response"].items()
        returned = ToolReturn(call_id=result["id"], name=result["name"], text=text, is_error=key == "error")
        return returned.with_images(images_in(result.get("parts")))
    return Prompt(text=plain([part]), images=images_in([part]))
