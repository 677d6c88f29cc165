import json

import pytest

from botyard.definitions.models import ModelSpec
from botyard.models.contract import Overflow, Request, ToolSchema, Usage
from botyard.models.messages import Prompt, Reply, Text
from botyard.models.providers import STARTER
from botyard.testing.script import TOO_LONG, Fail

CLAUDES = ["anthropic:claude-haiku-4-5", "openrouter:anthropic/claude-haiku-4.5"]
HISTORY = [Prompt(text="hello"), Reply(parts=[Text(text="Hi.")]), Prompt(text="again")]
REQUEST = Request("Be brief.", HISTORY, [ToolSchema("look", "Looks.", {"type": "object", "properties": {}})])


@pytest.mark.parametrize(
    ("choices", "room"),
    [
        ({"anthropic:claude-haiku-4-5": {}}, 200_000 - 16_000),
        ({"openai:gpt-4o": {"context_window": 8000}}, 6000),
        ({"openai:gpt-4o": {"max_tokens": 1000}}, 127_000),
        ({"openai-compatible:fake": {}}, 24_000),
        ({"ollama:qwen3": {}}, 3072),
        ({"ollama:auto": {}}, 3072),
        ({"openai:gpt-4o": {}, "openai-compatible:fake": {"context_window": 8000}}, 6000),
        ({"openai:gpt-4o": {}, "ollama:qwen3": {}}, 112_000),
        ({"openai:gpt-5": {"api_key": None}, "openai:gpt-4o": {}}, 112_000),
    ],
)
async def test_the_room_for_a_request(choices, room, models, server):
    server.ollama_window = 4096
    specs = [ModelSpec(**server.spec(name) | settings) for name, settings in choices.items()]
    assert (await models.measure(specs)).room == room
    assert models.window(specs).room == room


def test_the_starter_is_not_asked_for_summaries(models):
    assert not models.window([ModelSpec(name=STARTER)]).summarises


@pytest.mark.parametrize("name", [*CLAUDES, "openai:gpt-4o", "openai-compatible:fake"])
async def test_a_fallbacks_overflow_says_how_much_it_can_read(name, served, server, heard):
    server.queue(Fail(500), TOO_LONG)
    with pytest.raises(Overflow) as raised:
        await served("openai-compatible:first", name, context_window=8000).respond(REQUEST, heard)
    assert raised.value.room == 6000


@pytest.mark.parametrize("name", CLAUDES)
async def test_claude_is_asked_to_cache_the_instructions_and_the_history(name, served, server, heard):
    await served(name).respond(REQUEST, heard)
    await served(name).respond(Request("Sum up.", HISTORY, is_summary=True), heard)
    body, summary = (seen.body for seen in server.requests)
    instructions = body.get("system") or body["messages"][0]["content"]
    assert instructions[-1]["cache_control"]["type"] == "ephemeral"
    assert "cache_control" in body or "cache_control" in body["messages"][-1]["content"][-1]
    assert "cache_control" not in json.dumps(summary)


@pytest.mark.parametrize("name", CLAUDES)
@pytest.mark.parametrize(
    ("price", "usd_per_million"),
    [
        (None, 100 * 1 + 900 * 0.1 + 10 * 5),
        ({"input": 2, "output": 20, "cache_read": 0.5}, 100 * 2 + 900 * 0.5 + 10 * 20),
        ({"input": 2, "output": 20}, 1000 * 2 + 10 * 20),
    ],
)
async def test_cached_tokens_have_their_own_price(name, price, usd_per_million, served, server, heard):
    server.usage = lambda seen: Usage(1000, 10, cached_tokens=900)
    response = await served(name, price=price).respond(REQUEST, heard)
    assert response.usage == Usage(1000, 10, 900, pytest.approx(usd_per_million / 1e6))
