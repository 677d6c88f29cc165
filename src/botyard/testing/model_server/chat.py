"""OpenAI's chat completions, which OpenRouter, Ollama and many others also speak."""

from collections.abc import Iterator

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


class ChatCompletions(Wire):
    path = "/v1/chat/completions"

    def instructions(self, body: Json) -> str:
        system = [message for message in body["messages"] if message["role"] in ("system", "developer")]
        return "\n\n".join(plain(message["content"]) for message in system)

    def tools(self, body: Json) -> list[str]:
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    def history(self, body: Json) -> Iterator[Message]:
        names: dict[str, str] = {}
        for message in body["messages"]:
            text = plain(message.get("content"))
            if message["role"] == "user":
                yield Prompt(text=text, images=images_in(message["content"]))
            elif message["role"] == "tool":
                call_id = message["tool_call_id"]
                yield openai_result(call_id, names.get(call_id, ""), text)
            elif message["role"] == "assistant":
                calls = [
                    ToolCall(id=call["id"], **call["function"]) for call in message.get("tool_calls", [])
                ]
                names |= {call.id: call.name for call in calls}
                thinking = [Thinking(text=message["reasoning"])] if "reasoning" in message else []
                yield Reply(parts=[*thinking, *([Text(text=text)] if text else []), *calls])

    def violations(self, body: Json) -> Iterator[str]:
        if not body.get("stream"):
            yield "this server only streams"
        if body.get("tools") == []:
            yield "tools is an empty list"
        if any(each["role"] != "user" and images_in(each.get("content")) for each in body["messages"]):
            yield "only the user's messages may hold images"
        yield from malformed_calls(self.history(body), r".{1,40}")

    def content(self, reply: Reply) -> Iterator[Event]:
        yield _chunk(reply, {"role": "assistant", "content": ""})
        for part in reply.parts:
            if isinstance(part, Thinking):
                yield _chunk(reply, {"reasoning": part.text})
            elif isinstance(part, Text):
                yield from (_chunk(reply, {"content": piece}) for piece in chunks(part.text))
            else:
                index = reply.calls.index(part)
                opening: Json = {
                    "id": part.id,
                    "type": "function",
                    "function": {"name": part.name, "arguments": ""},
                }
                for delta in [
                    opening,
                    *({"function": {"arguments": piece}} for piece in chunks(part.arguments)),
                ]:
                    yield _chunk(reply, {"tool_calls": [{"index": index, **delta}]})

    def ending(self, response: Response) -> Iterator[Event]:
        reply, usage = response.reply, response.usage
        yield _chunk(reply, {}, "length" if response.cut_short else "tool_calls" if reply.calls else "stop")
        tokens = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
        details = {
            "total_tokens": sum(tokens.values()),
            "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        }
        yield _chunk(reply, {}) | {"choices": [], "usage": tokens | details}
        yield "[DONE]"


def _chunk(reply: Reply, delta: Json, finish_reason: str | None = None) -> Json:
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": reply.model,
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
    }
