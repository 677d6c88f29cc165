"""Prometheus metrics. Counters are this process's own work. The queue is the whole yard's."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from botyard.common import observing
from botyard.common.tally import BUCKETS_S, LABELS, Totals
from botyard.common.words import TERMINAL
from botyard.runtime.inbox import UNATTENDED
from botyard.store import StoreError, gauges
from botyard.yard import Yard

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
QUEUE_PATIENCE_S = 3

_COUNTERS = {
    "turn": ("botyard_turns", "Turns that this node ran."),
    "model_request": ("botyard_model_requests", "Requests to models, each with its retries."),
    "tool_call": ("botyard_tool_calls", "Tool calls."),
    "delivery": ("botyard_deliveries", "Tries to deliver a post."),
}


@dataclass
class _Snapshot(Collector):
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


async def page(yard: Yard) -> bytes:
    queue = [each async for each in _queue(yard)]
    process = ProcessCollector(registry=None).collect()
    snapshot = _Snapshot([*_work(), *_spending(), *_channels(yard), *queue, *process])
    return await asyncio.to_thread(generate_latest, snapshot)


def _work() -> Iterator[Metric]:
    for kind, series in observing.tally.series.items():
        counter = CounterMetricFamily(*_COUNTERS[kind], labels=LABELS[kind])
        by_bot: dict[str, Totals] = defaultdict(Totals)
        for labels, totals in series.items():
            counter.add_metric(labels, totals.by_bucket.total())
            by_bot[labels[0]].by_bucket += totals.by_bucket
            by_bot[labels[0]].seconds += totals.seconds
        yield counter
        yield _durations(kind, by_bot)


def _durations(kind: str, by_bot: dict[str, Totals]) -> Metric:
    about = f"How long a {kind.replace('_', ' ')} took."
    histogram = HistogramMetricFamily(f"botyard_{kind}_duration_seconds", about, labels=["bot"])
    bounds = [*(str(float(bound)) for bound in BUCKETS_S), "+Inf"]
    for bot, totals in by_bot.items():
        counts = accumulate(totals.by_bucket[index] for index in range(len(bounds)))
        histogram.add_metric([bot], list(zip(bounds, counts, strict=True)), totals.seconds)
    return histogram


def _spending() -> Iterator[Metric]:
    tokens = CounterMetricFamily("botyard_tokens", "Tokens used.", labels=["bot", "model", "type"])
    usd = CounterMetricFamily("botyard_spend_usd", "Where the price is known.", labels=["bot", "model"])
    sums: dict[tuple[str, str, str], float] = defaultdict(float)
    for (bot, model, *_), totals in observing.tally.series["model_request"].items():
        for name, amount in totals.amounts.items():
            sums[bot, model, name] += amount
    for (bot, model, name), amount in sums.items():
        if name == "usd":
            usd.add_metric([bot, model], amount)
        else:
            tokens.add_metric([bot, model, name.removesuffix("_tokens")], amount)
    yield from (tokens, usd)


def _channels(yard: Yard) -> Iterator[Metric]:
    about = "1 for the state that a channel is in on this node."
    states = GaugeMetricFamily("botyard_channel_state", about, labels=["bot", "channel", "state"])
    for bot in yard.setup().bots.values():
        for channel in bot.channels:
            states.add_metric([bot.id, channel, yard.links.health(bot, channel).state], 1)
    yield states


async def _queue(yard: Yard) -> AsyncIterator[Metric]:
    piles: dict[str, gauges.Pile] = {}
    if yard.store.is_reachable:
        with suppress(StoreError, TimeoutError):
            async with asyncio.timeout(QUEUE_PATIENCE_S):
                piles = await yard.store.scan(lambda tx: gauges.queue(tx, uncarried=(TERMINAL, UNATTENDED)))
    yield GaugeMetricFamily("botyard_database_up", "Whether the database answered.", int(bool(piles)))
    depth = GaugeMetricFamily("botyard_queue_depth", "Unfinished work in the whole yard.", labels=["state"])
    age = GaugeMetricFamily("botyard_queue_oldest_seconds", "The age of the oldest.", labels=["state"])
    now = yard.clock.now()
    for state, pile in piles.items():
        depth.add_metric([state], pile.count)
        age.add_metric([state], max((now - (pile.oldest or now)).total_seconds(), 0))
    yield depth
    yield age
