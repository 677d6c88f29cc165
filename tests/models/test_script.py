"""The scripted model is only worth testing against while it is strict."""

import pytest

from botyard.models.contract import ModelError, Request, ToolSchema
from botyard.models.messages import Prompt, Reply, Text, ToolCall, ToolReturn
from botyard.testing.script import Call, Fail, ScriptedModel

HELLO = Prompt(text="hello")
CALL = Reply(parts=[ToolCall(id="1", name="now", arguments="{}")])
RESULT = ToolReturn(call_id="1", name="now", text="noon")


async def test_the_queue_comes_before_the_script_and_the_echo_last(heard):
    async def script(seen):
        return f"It is {seen.results[0].text}."

    model = ScriptedModel(script)
    model.queue(["Looking.", Call("now", name="Oslo")], Fail(500))
    request = Request("", [HELLO, CALL, RESULT])

    queued = (await model.respond(request, heard)).reply
    assert (queued.text, queued.calls[0].arguments) == ("Looking.", '{"name": "Oslo"}')
    with pytest.raises(ModelError):
        await model.respond(request, heard)
    assert (await model.respond(request, heard)).reply.text == "It is noon."
    model.script = None
    assert (await model.respond(request, heard)).reply.text == "You said: hello"
    assert (len(model.requests), model.violations) == (4, [])


@pytest.mark.parametrize(
    ("request_", "violation"),
    [
        (Request("", [HELLO, CALL, HELLO, RESULT]), "no result right after"),
        (Request("", [HELLO, CALL, RESULT, RESULT]), "answers no open call"),
        (Request("", [HELLO, RESULT]), "answers no open call"),
        (Request("", [HELLO, Reply(parts=[Text(text="Hi.")])]), "does not end with"),
        (Request("", [HELLO], [ToolSchema("web.search", "", {})]), "not a valid tool name"),
    ],
)
async def test_what_providers_refuse_is_refused(request_, violation, heard):
    model = ScriptedModel()
    with pytest.raises(ModelError):
        await model.respond(request_, heard)
    assert violation in model.violations[0]


async def test_a_broken_history_is_not_mended_on_its_way_to_the_server(served, server, heard):
    with pytest.raises(ModelError):
        await served("openai-compatible:fake").respond(Request("", [HELLO, CALL, HELLO]), heard)
    assert "no result" in server.violations.pop()
