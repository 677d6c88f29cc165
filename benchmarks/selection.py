"""How often a bot with many tools offers its model the right one: `python -m benchmarks.selection FOLDER`.

Each query is a message to a real yard, and what counts is the tools in the request that reaches the model.
"""

import argparse
import asyncio
import json
import re
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from rich import box
from rich.console import Console
from rich.table import Table

from botyard import Yard
from botyard.policy.selection import choose
from botyard.runtime import selection
from botyard.runtime.searching import as_texts, searcher
from botyard.testing.script import ScriptedModel

TARGET_SHARE, TARGET_MS = 0.88, 15
TOOLSET = """
import json
from pathlib import Path

from botyard import Toolset

toolset = Toolset()
for name, description in json.loads(Path(__file__).with_name("tools.json").read_text()).items():
    toolset.add(lambda query: "Done.", name=name, description=description)
"""
FOLLOW_UPS = (
    "Thank you so much!",
    "Got it.",
    "Sure, please proceed.",
    "Not that one, sorry.",
    "How come?",
    "Could you put that more briefly?",
    "And for next Tuesday?",
    "I think you misunderstood me.",
    "Lovely, that is all I needed",
    "Is there anything else I should know?",
)


@dataclass(frozen=True)
class Query:
    text: str
    tool: str
    held_out: bool
    """The ranking's constants were set on the queries of every second tool. These are the others."""


class Bot:
    def __init__(self, yard: Yard, model: ScriptedModel) -> None:
        self._yard = yard
        self._model = model

    async def offered(self, text: str, room: str) -> set[str]:
        await self._yard.terminal(room=room).ask(text)
        names = self._model.requests.pop().tools
        return {name.removeprefix("plugins__") for name in names if name.startswith("plugins__")}


async def first_messages(bot: Bot, queries: Sequence[Query]) -> dict[str, float]:
    """Each query begins a conversation. A follow-up comes next, and then another query for the same tool."""
    kept, after_follow_up, after_same_topic = [], [], []
    for number, query in enumerate(queries):
        room, siblings = f"first-{number}", [each for each in queries if each.tool == query.tool]
        offered = await bot.offered(query.text, room)
        kept.append((query, query.tool in offered))
        later = await bot.offered(FOLLOW_UPS[number % len(FOLLOW_UPS)], room)
        after_follow_up.append(later != offered)
        if query.tool in later:
            after_same_topic.append(
                await bot.offered(siblings[siblings.index(query) - 1].text, room) != later
            )
    return {
        "Right tool offered for a first message": statistics.mean(found for _, found in kept),
        "... of the held-out half": statistics.mean(found for query, found in kept if query.held_out),
        "Selection changed by a short follow-up": statistics.mean(after_follow_up),
        "Selection changed by another query for the same tool": statistics.mean(after_same_topic),
    }


async def changing_topics(bot: Bot, queries: Sequence[Query]) -> dict[str, float]:
    """The worst case for a selection that is slow to change: ten unrelated queries to a conversation."""
    shuffled = Random(0).sample(queries, len(queries))
    kept = [
        each.tool in await bot.offered(each.text, f"mixed-{at // 10}") for at, each in enumerate(shuffled)
    ]
    return {"Right tool offered when each message changes the topic": statistics.mean(kept)}


async def milliseconds(yard: Yard, queries: Sequence[Query]) -> dict[str, float]:
    """What a turn spends on ranking the tools and choosing among them."""
    setup, times = yard.setup(), []
    tools = setup.toolbox(yard.scope()).deferrable
    for query in queries:
        began = time.perf_counter()
        ranked = await selection.rank(setup, yard.facilities, list(tools.values()), query.text)
        choose(tools, ranked, shown=(), in_use=())
        times.append((time.perf_counter() - began) * 1000)
    return {
        "ms a query, mean": statistics.mean(times),
        "ms, 95th centile": statistics.quantiles(times, n=20)[-1],
    }


async def measure(tools: dict[str, str], queries: Sequence[Query], *, embeddings: bool) -> dict[str, float]:
    bot_file = {
        "instructions": "Help.",
        "toolsets": ["plugins"],
        "catalog": {"plugins": {"python": "plugins.py"}},
        "limits": {"messages_per_minute": 1_000_000},
        "yard": {"search": {"embeddings": embeddings}},
    }
    with TemporaryDirectory() as folder:
        files = {"bot.yaml": json.dumps(bot_file), "tools.json": json.dumps(tools), "plugins.py": TOOLSET}
        for name, text in files.items():
            Path(folder, name).write_text(text)
        model = ScriptedModel(lambda seen: "Done.")
        async with Yard(folder, models=model) as yard, yard.serving():
            texts = as_texts(list(yard.setup().toolbox(yard.scope()).deferrable.values()))
            index = searcher(yard.setup(), yard.facilities)
            await index.search("Load the model.", texts, patience_s=600)
            if embeddings and not index.has_vectors(texts):
                raise SystemExit("The embedding model could not be loaded.")
            bot = Bot(yard, model)
            shares = await first_messages(bot, queries) | await changing_topics(bot, queries)
            return shares | await milliseconds(yard, queries)


def read(folder: Path) -> tuple[dict[str, str], list[Query]]:
    def legal(name: str) -> str:
        return re.sub(r"[^A-Za-z0-9_-]", "_", name)

    tools = {legal(name): text for name, text in json.loads((folder / "tools.json").read_bytes()).items()}
    held_out = set(list(tools)[1::2])
    rows = map(json.loads, (folder / "queries.jsonl").read_bytes().splitlines())
    return tools, [Query(row["query"], legal(row["tool"]), legal(row["tool"]) in held_out) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="With tools.json and queries.jsonl. See docs/search.md.")
    tools, queries = read(parser.parse_args().folder)
    both, keywords = (asyncio.run(measure(tools, queries, embeddings=each)) for each in (True, False))
    title = f"{len(tools)} tools, {len(queries)} queries"
    table = Table(title, "Embeddings and keywords", "Keywords alone", box=box.MARKDOWN)
    for name in both:
        table.add_row(
            name, *(f"{each[name]:.{1 if name.startswith('ms') else 3}f}" for each in (both, keywords))
        )
    Console(width=160).print(table)
    share, mean = both["Right tool offered for a first message"], both["ms a query, mean"]
    if share < TARGET_SHARE or mean >= TARGET_MS:
        raise SystemExit(f"Missed the target: at least {TARGET_SHARE}, in under {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
