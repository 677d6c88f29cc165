"""Probes, metrics and traces of a yard in this process."""

import asyncio
import os
from unittest.mock import patch

import aiohttp
import pytest
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from botyard.channel import RateLimited
from botyard.common import observing, tally
from botyard.service.http.site import Site
from botyard.service.monitoring.tracing import traced
from botyard.store import Store
from botyard.testing.script import Call, Fail
from botyard.testing.server import LoopbackServer
from harness import MEMBER

SCRAPER = {"Authorization": "Bearer scrape-me-9", "Host": "node-2:8700"}
KIT = """
from botyard import tool

@tool(permission="read")
def look(word: str):
    "Look a word up."
    raise KeyError(word)
"""


@pytest.fixture
async def bot(serve, monkeypatch):
    monkeypatch.setattr(observing, "tally", tally.Tally())
    return await serve(
        "{toolsets: [kit], catalog: {kit: {python: kit.py}}, yard: {http: {port: 0}, public: {port: 0}}}",
        {".env": "BOTYARD_METRICS_TOKEN=scrape-me-9", "kit.py": KIT},
    )


async def get(url, headers=SCRAPER):
    async with aiohttp.request("GET", url, headers=headers) as response:
        return response.status, await response.text()


def total(page, name, **labels):
    samples = (sample for family in text_string_to_metric_families(page) for sample in family.samples)
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


async def test_ready_means_serving_with_a_database_and_alive_means_only_alive(bot):
    async with Site(bot.yard).running() as site:
        assert await get(f"{site}/readyz", {"Host": "node-2"}) == (200, "ok\n")
        with patch.object(Store, "is_reachable", False):
            assert await get(f"{site}/readyz") == (503, "the database is away\n")
            assert (await get(f"{site}/healthz"))[0] == 200
            _, page = await get(f"{site}/metrics")
            assert "botyard_database_up 0.0" in page
            assert total(page, "botyard_channel_state", state="down") == 1
    assert await get(f"{site}/readyz") == (503, "draining\n")
    assert (await get(f"{site}/healthz"))[0] == 200


async def test_metrics_need_their_token_and_are_not_on_the_public_port(bot):
    async with Site(bot.yard).running() as site:
        for given in "", "Bearer ", "Bearer wrong", "Bearer é", "Basic scrape-me-9":
            assert (await get(f"{site}/metrics", {"Authorization": given}))[0] == 401
        assert (await get(f"{bot.yard.listener.outside_address}/metrics"))[0] == 404
        bot.write(".env", "")
        bot.yard.setup()
        assert (await get(f"{site}/metrics", {"Authorization": "Bearer "}))[0] == 401


async def test_work_done_before_the_first_scrape_is_counted_without_names_from_outside(bot):
    bot.model.queue(Call("look", word="x"), Call("made_up"), "Done", Fail(400))
    await bot.say("one")
    await bot.say("two")
    async with Site(bot.yard).running() as site:
        _, page = await get(f"{site}/metrics")
    for outcome in "ok", "failed":
        assert total(page, "botyard_turns_total", bot="desk", channel="mem", outcome=outcome) == 1
    assert total(page, "botyard_turn_duration_seconds_bucket", le="+Inf") == 2
    assert total(page, "botyard_model_requests_total", outcome="ok") == 3
    assert total(page, "botyard_model_requests_total", outcome="error") == 1
    assert total(page, "botyard_tool_calls_total", tool="kit__look", outcome="error") == 1
    assert total(page, "botyard_tool_calls_total", outcome="refused") == 1
    spent = await bot.read(lambda tx: sum(each.input_tokens for each in tx.spending.find()))
    assert total(page, "botyard_tokens_total", type="input") == spent
    assert total(page, "botyard_queue_depth", state="failed") == 1
    assert total(page, "botyard_channel_state", channel="mem", state="connected") == 1
    assert "made_up" not in page
    assert MEMBER not in page


async def test_each_try_to_deliver_is_counted(bot):
    bot.send_errors.append(RateLimited(0))
    bot.model.queue("Hello")
    await bot.say("Hi")
    async with Site(bot.yard).running() as site:
        _, page = await get(f"{site}/metrics")
    assert total(page, "botyard_deliveries_total", channel="mem", outcome="error", error="RateLimited") == 1
    assert total(page, "botyard_deliveries_total", channel="mem", outcome="ok") == 1


def test_series_are_bounded():
    counts = tally.Tally()
    for number in range(tally.MOST_SERIES + 50):
        counts.add("tool_call", {"tool": number, "outcome": "ok"}, 1)
    assert len(counts.series["tool_call"]) == tally.MOST_SERIES + 1


async def test_writes_that_share_a_commit_each_know_their_own_turn(bot):
    async def turn(number):
        with observing.observed("turn", turn_id=number):
            return await bot.yard.store.write(lambda tx: observing.current().facts["turn_id"])

    assert await asyncio.gather(turn(1), turn(2)) == [1, 2]


async def test_a_turn_is_one_trace_without_anybodys_words(bot):
    bodies, collector = [], LoopbackServer()

    async def collect(request):
        bodies.append(await request.read())
        return web.Response()

    collector.app.router.add_post("/v1/traces", collect)
    bot.model.queue(Call("look", word="rhubarb"), "No rhubarb")
    with patch.dict(os.environ):
        async with collector, traced({"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url}):
            await bot.say("Any rhubarb?")

    sent = ExportTraceServiceRequest.FromString(b"".join(bodies))
    spans = [span for each in sent.resource_spans for scope in each.scope_spans for span in scope.spans]
    (turn,) = [span for span in spans if span.name == "turn"]
    within = [(span.name, bool(span.status.code)) for span in spans if span.parent_span_id == turn.span_id]
    assert within == [("model_request", False), ("tool_call", True), ("model_request", False)]
    assert "kit__look" in str(sent)
    assert "rhubarb" not in str(sent)
    assert f"mem:{MEMBER}" not in str(sent)


async def test_a_protocol_that_is_not_spoken_is_said(caplog):
    with patch.dict(os.environ):
        async with traced({"OTEL_TRACES_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}):
            assert not observing.observers
    assert "must be http/protobuf" in caplog.text
