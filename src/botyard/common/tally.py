"""Running totals in plain numbers, so that counting needs no metrics library."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

LABELS = {
    "turn": ("bot", "channel", "kind", "outcome"),
    "model_request": ("bot", "model", "purpose", "outcome"),
    "tool_call": ("bot", "tool", "outcome"),
    "delivery": ("bot", "channel", "outcome", "error"),
}
AMOUNTS = ("input_tokens", "output_tokens", "cached_tokens", "usd")
BUCKETS_S = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)
MOST_SERIES = 1_000
"""Of each kind. Bots can be made, and a server can list new tools, without end."""


@dataclass
class Totals:
    seconds: float = 0
    by_bucket: Counter[int] = field(default_factory=Counter)
    amounts: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))


class Tally:
    def __init__(self) -> None:
        self.series: dict[str, dict[tuple[str, ...], Totals]] = {kind: defaultdict(Totals) for kind in LABELS}

    def add(self, kind: str, facts: Mapping[str, str | float], seconds: float) -> None:
        series, labels = self.series[kind], tuple(str(facts.get(name, "")) for name in LABELS[kind])
        if labels not in series and len(series) >= MOST_SERIES:
            labels = tuple(str(facts[name]) if name == "outcome" else "(other)" for name in LABELS[kind])
        totals = series[labels]
        totals.seconds += seconds
        totals.by_bucket[bisect_left(BUCKETS_S, seconds)] += 1
        for name in AMOUNTS:
            if name in facts:
                totals.amounts[name] += float(facts[name])
