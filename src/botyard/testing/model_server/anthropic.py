"""Anthropic's Messages API."""

import json
from collections.abc import Iterator

from botyard.models.contract import Response
from botyard.models.messages import Message, Prompt, Reply, Text, Thinking, ToolCall, ToolReturn
from botyard.testing.model_server.wire import Event, Json, Wire, chunks, images_in, malformed_calls, plain
from botyard.testing.script import INPUT_TOKENS, Fail

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class Messages(Wire):
    path = "/v1/messages"

    def instructions(self, body: Json) -> str:
        return plain(body.get("system"))

    def tools(self, body: Json) -> list[str]:
        return [tool["name"] for tool in body.get("tools", [])]

    def history(self, body: Json) -> Iterator[Message]:
        names: dict[str, str] = {}
        for message in body["messages"]:
            if message["role"] == "assistant":
                reply = Reply(parts=[_part(block) for block in _blocks(message)])
                names |= {call.id: call.name for call in reply.calls}
                yield reply
                continue
            for block in _blocks(message):
                if call_id := block.get("tool_use_id"):
                    text, failed = plain(block["content"]), block.get("is_error", False)
                    result = ToolReturn(
                        call_id=call_id, name=names.get(call_id, ""), text=text, is_error=failed
                    )
                    yield result.with_images(images_in(block["content"]))
                else:
                    yield Prompt(text=plain([block]), images=images_in([block]))

    def violations(self, body: Json) -> Iterator[str]:
        yield from malformed_calls(self.history(body), r"[A-Za-z0-9_-]+")
        for block in (block for message in body["messages"] for block in _blocks(message)):
            if block["type"] == "text" and not block["text"].strip():
                yield "a text block is blank"
            if block["type"] == "thinking" and block["signature"] != self.signature(block["thinking"]):
                yield "a thinking block has the wrong signature"
            if block["type"] == "tool_use" and not body.get("tools"):
                yield "there is a call but no tools"

    def error(self, failure: Fail) -> Json:
        kind = _ERROR_TYPES.get(failure.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": failure.message}}

    def content(self, reply: Reply) -> Iterator[Event]:
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": reply.model, "content": []}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
        yield {"type": "message_start", "message": {**message, "usage": usage}}
        for index, part in enumerate(reply.parts):
            block, deltas = self._block(part)
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}

    def ending(self, response: Response) -> Iterator[Event]:
        reason = "max_tokens" if response.cut_short else "tool_use" if response.reply.calls else "end_turn"
        used = response.usage
        usage = {
            "input_tokens": used.input_tokens - used.cached_tokens,
            "cache_read_input_tokens": used.cached_tokens,
            "output_tokens": used.output_tokens,
        }
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}

    def _block(self, part: Text | Thinking | ToolCall) -> tuple[Json, list[Json]]:
        if isinstance(part, Text):
            return {"type": "text", "text": ""}, [
                {"type": "text_delta", "text": piece} for piece in chunks(part.text)
            ]
        if isinstance(part, Thinking):
            return {"type": "thinking", "thinking": "", "signature": ""}, [
                {"type": "thinking_delta", "thinking": part.text},
                {"type": "signature_delta", "signature": self.signature(part.text)},
            ]
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in chunks(part.arguments)]
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": {}}, deltas


def _blocks(message: Json) -> list[Json]:
    content = message["content"]
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _part(block: Json) -> Text | Thinking | ToolCall:
    if block["type"] == "tool_use":
        return ToolCall(id=block["id"], name=block["name"], arguments=json.dumps(block["input"]))
    return Thinking(text=block["thinking"]) if block["type"] == "thinking" else Text(text=block["text"])
