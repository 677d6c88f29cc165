"""Every provider, through its real SDK."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from botyard.definitions.models import Price
from botyard.models.contract import ModelError, Request, ToolSchema
from botyard.models.messages import Prompt, Reply, Text, Thinking, ToolCall, ToolReturn
from botyard.testing.model_server import API_KEY
from botyard.testing.script import Call, CutShort, Drop, Fail, Hang, Think

SIGNING = ["anthropic:claude-sonnet-5-5", "openai:gpt-6.2-sol", "google:gemini-3.8-flash"]
NAMES = [*SIGNING, "openrouter:anthropic/claude-sonnet-5.5", "ollama:qwen3", "openai-compatible:fake"]
every_provider = pytest.mark.parametrize("name", NAMES)

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [ToolSchema("weather", "Today's weather.", CITY)]
HELLO = Request("Be brief.", [Prompt(text="hello")])


def stored(reply):
    return Reply.model_validate_json(reply.model_dump_json())


def results(reply):
    return [ToolReturn(call_id=call.id, name=call.name, text="rain") for call in reply.calls]


async def failure(model, heard):
    with pytest.raises(ModelError) as caught:
        await model.respond(HELLO, heard)
    return caught.value


@every_provider
async def test_streams_a_reply_and_reports_its_usage(name, served, server, heard):
    server.queue("Héllo there, 世界", CutShort("and so"), "")
    model = served(name, max_tokens=777)
    whole, cut, empty = [await model.respond(HELLO, heard) for _ in range(3)]

    assert (whole.reply.text, whole.reply.model, whole.cut_short) == ("Héllo there, 世界", name, False)
    assert heard.texts[:3] == ["Héllo ", "Héllo there,", "Héllo there, 世界"]
    assert (whole.usage.input_tokens, whole.usage.output_tokens) == (100, 10)
    assert (cut.reply.text, cut.cut_short) == ("and so", True)
    assert empty.reply.parts == []
    seen = server.requests[0]
    assert (seen.instructions, seen.history, seen.model) == (
        "Be brief.",
        HELLO.history,
        name.partition(":")[2],
    )
    assert any(API_KEY in value for value in seen.headers.values())
    assert "777" in json.dumps(seen.body)


@every_provider
async def test_calls_and_thinking_come_back_from_storage(name, served, server, heard):
    server.queue(
        [Think("Two cities."), "Looking.", Call("weather", city="Oslo"), Call("weather", city="Tromsø")]
    )
    model = served(name)
    reply = stored((await model.respond(Request("", HELLO.history, TOOLS), heard)).reply)
    assert [json.loads(call.arguments) for call in reply.calls] == [{"city": "Oslo"}, {"city": "Tromsø"}]
    assert reply.text == "Looking."

    fine, failed = results(reply)
    failed = failed.model_copy(update={"is_error": True})
    await model.respond(Request("", [*HELLO.history, reply, fine, failed], TOOLS), heard)
    seen = server.requests[-1]
    assert seen.tools == ["weather"]
    assert [(result.text, result.is_error) for result in seen.results] == [("rain", False), ("rain", True)]
    if name in SIGNING:
        assert seen.history[1].parts[0] == Thinking(text="Two cities.")
        assert "c2tpcF90aG91Z2h0" not in json.dumps(seen.body), "Gemini's stand-in for a lost signature"


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("google")])
async def test_invalid_arguments_arrive_as_written(name, served, server, heard):
    server.queue(Call.raw("weather", '{"city": Os'))
    response = await served(name).respond(Request("", HELLO.history, TOOLS), heard)
    assert [call.arguments for call in response.reply.calls] == ['{"city": Os']


async def test_each_provider_accepts_what_the_others_wrote(served, server, heard):
    server.script = lambda seen: [Think("Hm."), "Looking.", Call("weather", city="Oslo")]
    history = [Prompt(text="hello")]
    for name in NAMES * 2:
        reply = stored((await served(name).respond(Request("", history, TOOLS), heard)).reply)
        history += [reply, *results(reply)]
    assert len(server.requests[-1].history) == len(history) - 2


@every_provider
@pytest.mark.parametrize("tools", [TOOLS, []], ids=["other tools", "no tools"])
async def test_an_untidy_history_is_accepted(name, tools, served, server, heard):
    odd = Reply(
        parts=[
            Text(text="\n"),
            ToolCall(id="functions.gone:0" * 5, name="no such.tool", arguments="{broken"),
            ToolCall(id="call_0", name="gone", arguments="[1]"),
            ToolCall(id="call_0", name="gone", arguments=""),
        ]
    )
    history = [
        Reply(parts=[Text(text="Good morning.")]),
        *(Prompt(text="one"), Prompt(text=" "), Reply(parts=[]), Prompt(text="two")),
        *(odd, *results(odd), Prompt(text="three")),
        *(odd, *[result.model_copy(update={"text": ""}) for result in results(odd)]),
        *(Reply(parts=[Thinking(text="Nothing to say.")], model=name), Prompt(stamp="[Kari]", text="four")),
    ]
    response = await served(name).respond(Request("", history, tools), heard)
    assert response.reply.text == "You said: [Kari]\nfour"
    assert "rain" in json.dumps(server.requests[0].body)


def without_cache_marks(value):
    """The mark moves to the latest message, whose text it wraps in a block. Caches ignore both."""
    if isinstance(value, list) and len(value) == 1 and "text" in value[0]:
        return value[0]["text"]
    if isinstance(value, dict):
        return {key: without_cache_marks(item) for key, item in value.items() if key != "cache_control"}
    return [without_cache_marks(item) for item in value] if isinstance(value, list) else value


@every_provider
async def test_a_turn_only_appends_to_the_request(name, served, server, heard):
    server.script = lambda seen: [Think("Hm."), Call("weather", city="Oslo")]
    history = [Prompt(text="hello")]
    for _ in range(3):
        reply = stored((await served(name).respond(Request("Be brief.", history, TOOLS), heard)).reply)
        history += [reply, *results(reply)]

    earlier, later = (without_cache_marks(seen.body) for seen in server.requests[1:])
    (turns,) = {"messages", "input", "contents"} & set(later)
    assert len(later[turns]) > len(earlier[turns])
    later[turns] = later[turns][: len(earlier[turns])]
    assert json.dumps(later) == json.dumps(earlier)


class Trip(BaseModel):
    """Its schema has what providers spell differently: references, unions, constants, defaults and titles."""

    kind: Literal["trip"]
    days: int | None = Field(None, gt=0)
    prices: dict[str, Price] = {}


@every_provider
async def test_the_shortcuts_change_no_byte_of_a_request(name, models, served, server, heard, monkeypatch):
    server.script = lambda seen: [Think("Hm."), "Looking.", Call("weather", city="Tromsø")]
    reply = stored((await served(name).respond(Request("", HELLO.history, TOOLS), heard)).reply)
    history = [*HELLO.history, reply, *results(reply), Prompt(text="and tomorrow?")]
    namesake = [ToolSchema("weather", "Today's weather.", Trip.model_json_schema())]

    async def sent():
        server.requests.clear()
        for tools in (TOOLS, namesake, namesake, []):
            await served(name).respond(Request("Be brief.", history, tools), heard)
        return [(json.dumps(seen.body), seen.headers["content-length"]) for seen in server.requests]

    with_shortcuts = await sent()
    await models.close()
    monkeypatch.setattr("botyard.models.sdks.connection.adapt_each_tool_once", lambda model: None)
    monkeypatch.setattr("botyard.models.sdks.openai.pass_lists_through", lambda resource: None)
    monkeypatch.setattr("botyard.models.sdks.openai.encode_bodies_natively", lambda client: None)
    assert with_shortcuts == await sent()


@every_provider
async def test_a_failure_is_one_plain_line_after_one_request(name, served, server, heard):
    model = served(name)
    for answer, words in [
        (Fail(401, message=f"Incorrect key {API_KEY}"), "did not accept my key"),
        (Fail(404), "not found"),
        (Fail(400), "refused the request"),
        (Fail(429), "too many requests"),
        (Fail(500), "having trouble"),
        (Fail(503), "having trouble"),
        (Drop(), "broke off"),
        (Drop(cleanly=True), "broke off"),
    ]:
        server.queue(answer)
        server.requests.clear()
        error = await failure(model, heard)
        assert words in str(error), error.detail
        assert not set(str(error)) & set("{}\n")
        assert error.detail.startswith(name)
        assert API_KEY not in error.detail
        assert len(server.requests) == 1


@every_provider
async def test_silence_is_a_failure(name, served, server, heard):
    server.script = lambda seen: Hang()
    error = await failure(served(name, timeout_s=0.05), heard)
    assert "took too long" in str(error)
    assert "timeout_s" in error.detail


@pytest.mark.parametrize(
    ("name", "overflow"),
    [
        (SIGNING[0], Fail(400, message="prompt is too long: 300000 tokens > 200000 maximum")),
        (SIGNING[1], Fail(400, code="context_length_exceeded")),
        (
            SIGNING[2],
            Fail(400, message="The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        ),
        ("openai-compatible:fake", Fail(400, code="context_length_exceeded")),
    ],
)
async def test_an_overflow_points_to_new(name, overflow, served, server, heard):
    server.queue(overflow)
    assert "/new" in str(await failure(served(name), heard))


@pytest.mark.parametrize(
    ("name", "settings", "usd"),
    [
        ("openai:gpt-4o", {}, 0.00035),
        ("anthropic:claude-haiku-4-5", {}, 0.00015),
        ("openai:gpt-4o", {"price": {"input": 1, "output": 20}}, 0.0003),
        ("openai-compatible:fake", {"price": {"input": 1, "output": 20}}, 0.0003),
        ("openai-compatible:gpt-4o", {}, None),
        ("openai:unheard-of", {}, None),
        ("ollama:qwen3", {}, 0),
    ],
)
async def test_cost(name, settings, usd, served, heard):
    response = await served(name, **settings).respond(HELLO, heard)
    assert response.usage.usd == pytest.approx(usd)
