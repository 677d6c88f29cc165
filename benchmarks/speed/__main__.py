"""Measure `botyard run`, on the Telegram fake and an instant model, beside a bare relay."""

import asyncio
from argparse import ArgumentDefaultsHelpFormatter, ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import scale, subjects, timing
from benchmarks.speed.fakes import InstantModel
from benchmarks.speed.first_request import first_requests
from benchmarks.speed.report import Row, compared, show
from benchmarks.speed.seeding import Sizes, seed

BESIDE_THE_RELAY = ("latency", "crowd", "memory")
WITH_MUCH_DATA = ("scale", "long", "idle", "tasks")
ROWS = (*BESIDE_THE_RELAY, *WITH_MUCH_DATA, "request")


def read_options() -> Namespace:
    parser = ArgumentParser(
        "python -m benchmarks.speed", description=__doc__, formatter_class=ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="what to measure")
    parser.add_argument("--turns", type=int, default=200, help="turns behind a median")
    parser.add_argument("--rounds", type=int, default=5, help="rounds of many chats at once")
    parser.add_argument("--long-turns", type=int, default=7, help="turns in the long chat")
    parser.add_argument("--idle-s", type=float, default=15, help="how long to watch an idle yard")
    for size in fields(Sizes):
        parser.add_argument(f"--{size.name}", type=int, default=size.default, help="how many to seed")
    parser.add_argument(
        "--profiler", help="a command to attach to the warm yard, like 'py-spy record -o yard.svg -p {pid}'"
    )
    return parser.parse_args()


async def beside_the_relay(options: Namespace, folder: Path, model: InstantModel) -> list[Row]:
    rows: list[Row] = []
    async with (
        subjects.botyard(folder / "yard", model) as yard,
        subjects.relay(folder / "relay", model, like=model.requests[-1]) as relay,
        yard.profiled(options.profiler),
    ):
        if "latency" in options.rows:
            measure = "Message in to reply out, median ms"
            rows += await timing.one_at_a_time(measure, yard, relay, options.turns, limit=1.5)
        if "crowd" in options.rows:
            rows += await timing.all_at_once(yard, relay, options.rounds)
        if "memory" in options.rows:
            rows.append(compared("Memory after that, MB", yard.memory_mb(), relay.memory_mb(), at_most=1.2))
    return rows


async def with_much_data(options: Namespace, folder: Path, model: InstantModel) -> list[Row]:
    rows: list[Row] = []
    sizes = Sizes(options.chats, options.messages, options.waits, options.schedules)
    async with subjects.botyard(folder / "small", model) as small:
        await seed(folder / "big", small, model, sizes)
        async with subjects.botyard(folder / "big", model) as big, big.profiled(options.profiler):
            if "scale" in options.rows:
                measure = "A new chat each time, median ms"
                rows += await timing.one_at_a_time(measure, big, small, options.turns, scale.SLOWDOWN)
            if "long" in options.rows:
                rows += await scale.long_chat(big, small, model, sizes, options.long_turns)
            if "idle" in options.rows:
                rows.append(await scale.idle(big, small, options.idle_s))
    if "tasks" in options.rows:
        rows.append(await scale.tasks_held(big.root, folder / "empty"))
    return rows


async def main(options: Namespace, folder: Path) -> None:
    async with InstantModel() as model:
        if set(options.rows) & set(BESIDE_THE_RELAY):
            show("Beside a bare relay", "Relay", await beside_the_relay(options, folder, model))
        if set(options.rows) & set(WITH_MUCH_DATA):
            rows = await with_much_data(options, folder, model)
            show(f"With {scale.contents(folder / 'big')}", "Small yard", rows)
        if "request" in options.rows:
            show("What a model is sent", "", await first_requests(folder, model))


if __name__ == "__main__":
    # /tmp may be in memory, where a commit costs nothing.
    with TemporaryDirectory(prefix="bench-", dir="/var/tmp") as temporary:
        asyncio.run(main(read_options(), Path(temporary)))
