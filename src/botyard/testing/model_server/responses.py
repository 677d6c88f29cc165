"""OpenAI's Responses API."""

from collections.abc import Iterator
from itertools import groupby
from uuid import uuid4

from botyard.models.contract import Response
from botyard.models.messages import Message, Prompt, Reply, Text, Thinking, ToolCall
from botyard.testing.model_server.wire import (
    Event,
    Json,
    Wire,
    chunks,
    images_in,
    malformed_calls,
    openai_result,
    plain,
)


class Responses(Wire):
    path = "/v1/responses"

    def instructions(self, body: Json) -> str:
        system = [
            plain(item["content"]) for item in body["input"] if item.get("role") in ("system", "developer")
        ]
        return "\n\n".join(filter(None, [body.get("instructions"), *system]))

    def tools(self, body: Json) -> list[str]:
        return [tool["name"] for tool in body.get("tools", [])]

    def history(self, body: Json) -> Iterator[Message]:
        names = {
            item["call_id"]: item["name"] for item in body["input"] if item.get("type") == "function_call"
        }
        for by_model, items in groupby(body["input"], _is_by_model):
            if by_model:
                yield Reply(parts=[_part(item) for item in items])
                continue
            for item in items:
                if call_id := item.get("call_id"):
                    result = openai_result(call_id, names.get(call_id, ""), plain(item["output"]))
                    yield result.with_images(images_in(item["output"]))
                elif item.get("role") == "user":
                    yield Prompt(text=plain(item["content"]), images=images_in(item["content"]))

    def violations(self, body: Json) -> Iterator[str]:
        yield from malformed_calls(self.history(body), r".{1,64}")
        for item in body["input"]:
            if item.get("type") == "reasoning" and item["encrypted_content"] != self.signature(
                plain(item["summary"])
            ):
                yield "a reasoning item cannot be decrypted"

    def content(self, reply: Reply) -> Iterator[Event]:
        yield {"type": "response.created", "response": _response(reply, "in_progress")}
        for index, part in enumerate(reply.parts):
            yield from ({"output_index": index, **event} for event in self._item(part, uuid4().hex))

    def ending(self, response: Response) -> Iterator[Event]:
        status = "incomplete" if response.cut_short else "completed"
        tokens = {"input_tokens": response.usage.input_tokens, "output_tokens": response.usage.output_tokens}
        details = {
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        final = _response(response.reply, status) | {
            "usage": {**tokens, **details, "total_tokens": sum(tokens.values())},
            "incomplete_details": {"reason": "max_output_tokens"} if response.cut_short else None,
        }
        yield {"type": f"response.{status}", "response": final}

    def _item(self, part: Text | Thinking | ToolCall, serial: str) -> Iterator[Json]:
        item: Json
        if isinstance(part, Text):
            item = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": []}
            delta: Json = {"type": "response.output_text.delta", "content_index": 0}
            streamed = part.text
            whole: Json = {"content": [{"type": "output_text", "text": part.text, "annotations": []}]}
        elif isinstance(part, Thinking):
            item = {"type": "reasoning", "id": f"rs_{serial}", "summary": []}
            delta = {"type": "response.reasoning_summary_text.delta", "summary_index": 0}
            streamed = part.text
            summary = [{"type": "summary_text", "text": part.text}]
            whole = {"summary": summary, "encrypted_content": self.signature(part.text)}
        else:
            item = {
                "type": "function_call",
                "id": f"fc_{serial}",
                "call_id": part.id,
                "name": part.name,
                "arguments": "",
            }
            delta = {"type": "response.function_call_arguments.delta"}
            streamed = part.arguments
            whole = {"arguments": part.arguments}
        yield {"type": "response.output_item.added", "item": item}
        yield from (delta | {"item_id": item["id"], "delta": piece} for piece in chunks(streamed))
        yield {"type": "response.output_item.done", "item": item | whole | {"status": "completed"}}


def _response(reply: Reply, status: str) -> Json:
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": reply.model,
        "status": status,
        "output": [],
    }


def _is_by_model(item: Json) -> bool:
    return item.get("role") == "assistant" or item.get("type") in ("function_call", "reasoning")


def _part(item: Json) -> Text | Thinking | ToolCall:
    if item.get("type") == "function_call":
        return ToolCall(id=item["call_id"], name=item["name"], arguments=item["arguments"])
    if item.get("type") == "reasoning":
        return Thinking(text=plain(item["summary"]))
    return Text(text=plain(item["content"]))
