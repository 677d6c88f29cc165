"""What a default bot sends to a model, for its operator, who is offered the most tools."""

import json
import shutil
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.speed.fakes import QUESTION, InstantModel
from benchmarks.speed.report import Row
from benchmarks.speed.subjects import BOT, write_bot
from botyard.testing.model_server import API_KEY
from botyard.yard import Yard

SHIPPED = Path(__file__).parents[2] / "bot.yaml"
MOST_KB = 8
TURNS = 3


async def first_requests(folder: Path, model: InstantModel) -> list[Row]:
    shipped, bare = folder / "shipped", folder / "bare"
    shipped.mkdir()
    shutil.copy(SHIPPED, shipped)
    write_bot(bare, instructions=BOT["instructions"])
    return [
        *await _measure("the shipped bot.yaml", shipped, model),
        *await _measure("a bot with only instructions", bare, model),
    ]


async def _measure(name: str, root: Path, model: InstantModel) -> list[Row]:
    requests = []
    async with Yard(root, environ={"OPENAI_API_KEY": API_KEY, "OPENAI_BASE_URL": f"{model.url}/v1"}) as yard:
        for _ in range(TURNS):
            await yard.ask(QUESTION)
            requests.append(model.requests.pop())
    size_kb = int(requests[0].headers["content-length"]) / 1000
    steady = all(_only_appends(earlier.body, later.body) for earlier, later in pairwise(requests))
    measure = f"First request of {name} ({len(requests[0].tools)} tools), kB"
    return [
        Row(measure, f"{size_kb:.1f}", target=f"at most {MOST_KB}", reached=size_kb <= MOST_KB),
        Row(
            "  its prefix, turn to turn",
            "the same" if steady else "changes",
            target="the same",
            reached=steady,
        ),
    ]


def _only_appends(earlier: dict[str, Any], later: dict[str, Any]) -> bool:
    """Providers cache the tools and then the input, which begins with the instructions."""
    prefix = [later["tools"], later["input"][: len(earlier["input"])]]
    return json.dumps(prefix) == json.dumps([earlier["tools"], earlier["input"]])
