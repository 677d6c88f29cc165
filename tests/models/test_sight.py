"""Images, through each provider's real SDK."""

import pytest

from botyard.models.contract import ModelError, Request, ToolSchema
from botyard.models.messages import Prompt, Reply, ToolCall, ToolReturn
from botyard.testing.script import Fail
from botyard.tools import Image

NAMES = [
    "anthropic:claude-sonnet-5-5",
    "openai:gpt-6.2-sol",
    "google:gemini-3.8-flash",
    "openrouter:anthropic/claude-sonnet-5.5",
    "ollama:qwen3",
    "openai-compatible:fake",
]
PHOTO = Image(b"\xff\xd8\xff\xfb\xef a photo", "image/jpeg")
CHART = Image(b"\x89PNG\r\n\x1a\n a chart")
TOOLS = [ToolSchema("draw", "Draws.", {"type": "object", "properties": {}})]
HISTORY = [
    Prompt(text="Chart this.", images=[PHOTO]),
    Reply(parts=[ToolCall(id=name, name="draw", arguments="{}") for name in ("a", "b")]),
    ToolReturn(call_id="a", name="draw", text="Drawn.", images=[CHART]),
    ToolReturn(call_id="b", name="draw", text="Out of ink."),
]


@pytest.mark.parametrize("tools", [TOOLS, []], ids=["tools", "no tools"])
@pytest.mark.parametrize("name", NAMES)
async def test_images_in_prompts_and_results_arrive(name, tools, served, server, heard):
    await served(name).respond(Request("", HISTORY, tools), heard)
    (seen,) = server.requests
    assert seen.images == [PHOTO, CHART]
    assert "Drawn." in str(seen.history)


async def test_a_model_without_vision_reads_a_line_for_each(served, server, heard):
    await served("ollama:qwen3", vision=False).respond(Request("", HISTORY, TOOLS), heard)
    (seen,) = server.requests
    line = "[An image was left out: this model cannot see images.]"
    assert (seen.images, seen.prompt, seen.results[0].text) == ([], f"Chart this.\n{line}", f"Drawn.\n{line}")


@pytest.mark.parametrize(
    ("name", "status"), [*((name, 400) for name in NAMES), (NAMES[0], 413), (NAMES[3], 404), (NAMES[4], 500)]
)
async def test_refused_images_are_left_out_from_then_on(name, status, served, server, heard):
    server.script = lambda seen: Fail(status) if CHART in seen.images else "Fine."
    model = served(name)
    assert (await model.respond(Request("", HISTORY, TOOLS), heard)).reply.text == "Fine."
    assert "left out: the model's service refused it" in server.requests[1].results[0].text

    await model.respond(Request("", [*HISTORY, Prompt(text="And this?", images=[PHOTO])], TOOLS), heard)
    assert [seen.images for seen in server.requests[1:]] == [[], [PHOTO]]


async def test_a_failure_that_is_not_about_images_costs_none(served, server, heard):
    model = served(NAMES[0])
    server.queue(Fail(400), Fail(400), Fail(500))
    for _ in range(2):
        with pytest.raises(ModelError):
            await model.respond(Request("", HISTORY, TOOLS), heard)
    await model.respond(Request("", HISTORY, TOOLS), heard)
    assert [len(seen.images) for seen in server.requests] == [2, 0, 2, 2]
