import asyncio
from datetime import timedelta

import pytest

from botyard.definitions.models import ModelSpec
from botyard.models.contract import ModelError, Request
from botyard.models.messages import Prompt
from botyard.testing.model_server import FakeModelServer
from botyard.testing.script import Drop, Fail
from botyard.testing.server import until

FIRST, SECOND = "openai-compatible:first", "openai-compatible:second"


@pytest.fixture
def waits():
    return []


@pytest.fixture
def ask(clock, heard, waits):
    """Ask a model, moving the clock through each wait and noting its length."""

    async def ask(model, retry_for=60):
        request = Request("", [Prompt(text="hello")], retry_for=timedelta(seconds=retry_for))
        asking = asyncio.create_task(model.respond(request, heard))
        while await until(lambda: asking.done() or clock.sleepers) and not asking.done():
            waits.append((min(clock.sleepers.values()) - clock.now()).total_seconds())
            clock.advance(waits[-1])
        return asking.result()

    return ask


@pytest.mark.parametrize("name", [FIRST, "anthropic:claude-sonnet-5-5", "google:gemini-3.8-flash"])
async def test_retry_after_is_honoured(name, served, server, ask, waits, heard):
    server.queue(Fail(429, retry_after="Mon, 07 Jan 2030 12:00:20 GMT"), Fail(503, retry_after=7.5), "ok")
    assert (await ask(served(name))).reply.text == "ok"
    assert waits == [20, 7.5]
    assert heard.statuses[0] == "The model is getting too many requests. Trying again in 20s."


async def test_backs_off_until_the_deadline(served, server, ask, waits):
    server.script = lambda seen: Fail(500, retry_after="soon")
    with pytest.raises(ModelError, match="try again in a while"):
        await ask(served(FIRST), retry_for=10)
    assert waits == [0.5, 1, 2, 4, 2.5]
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    "failure",
    [Fail(400), Fail(401), Fail(404), Fail(429, code="insufficient_quota"), Fail(429, retry_after=3600)],
)
async def test_gives_up_at_once_where_waiting_cannot_help(failure, served, server, ask, waits):
    server.queue(failure)
    with pytest.raises(ModelError):
        await ask(served(FIRST))
    assert (waits, len(server.requests)) == ([], 1)


async def test_a_cut_stream_starts_again(served, server, ask, heard):
    server.queue(Drop("Half", cleanly=True), "Whole")
    assert (await ask(served(FIRST))).reply.text == "Whole"
    assert heard.texts == ["Ha", "Half", "Wh", "Whol", "Whole"]


@pytest.mark.parametrize("retry_for", [0, 60])
async def test_falls_back_without_waiting(retry_for, served, server, ask, waits):
    server.queue(Fail(429, retry_after=5), "ok")
    assert (await ask(served(FIRST, SECOND), retry_for)).reply.model == SECOND
    assert waits == []


async def test_goes_round_but_not_to_a_model_that_is_still_limited_or_hopeless(served, server, ask, waits):
    server.queue(Fail(429, retry_after=3), Fail(401), Fail(500), Fail(500), Fail(500), "ok")
    response = await ask(served(FIRST, SECOND, "openai-compatible:third"))
    assert [seen.model for seen in server.requests] == ["first", "second", "third", "third", "third", "first"]
    assert (response.reply.model, sum(waits)) == (FIRST, 3)


async def test_the_operator_hears_about_every_model(models, server, ask):
    async with FakeModelServer() as stopped:
        unreachable = ModelSpec(**stopped.spec(FIRST))
    keyless = ModelSpec(name="anthropic:claude-sonnet-5-5", base_url=server.url)
    server.queue(Fail(401))
    with pytest.raises(ModelError, match="can't be reached") as caught:
        await ask(models.get([unreachable, keyless, ModelSpec(**server.spec(SECOND))]), retry_for=0)
    first, second, third = caught.value.detail.splitlines()
    assert "base_url" in first
    assert "ANTHROPIC_API_KEY" in second
    assert "api_key" in third
