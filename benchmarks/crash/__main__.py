"""`python -m benchmarks.crash`. It exits 1 unless every kill was made and nothing went wrong."""

import asyncio
import logging
import shutil
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from .campaign import Campaign

MUST_BE_ZERO = (
    "lost messages",
    "unmarked duplicates",
    "repeated side effects",
    "misordered replies",
    "false successes",
    "stray posts",
)


def _is_news(record: logging.LogRecord) -> bool:
    """A kill cuts off the requests that the fakes are reading."""
    return not (record.exc_info and isinstance(record.exc_info[1], ConnectionError))


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.crash")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    logging.getLogger("aiohttp.server").addFilter(_is_news)
    root, began = Path(tempfile.mkdtemp(prefix="botyard-crash-")), time.monotonic()
    campaign = Campaign(root, options.seed)
    asyncio.run(campaign.run(options.kills))

    by_channel = campaign.figures()
    columns = list(by_channel.values())
    totals = {name: sum(column[name] for column in columns) for name in columns[0]}
    print(f"{campaign.kills} kills in {time.monotonic() - began:.0f} s, seed {options.seed}\n")
    print(" " * 22, *(f"{heading:>9}" for heading in [*by_channel, "all"]))
    for name in totals:
        print(f"{name:22}", *(f"{column[name]:9,}" for column in [*columns, totals]))

    problems = [f"{name}: {totals[name]}" for name in MUST_BE_ZERO if totals[name]]
    problems += campaign.model.violations
    for crowd in campaign.crowds:
        problems += [*crowd.fake.violations, *(f"stray post: {text!r}" for text in crowd.strays)]
    if campaign.kills < options.kills:
        problems.append("the yard stopped making progress")
    if not totals["outcome-unknown calls"]:
        problems.append("no kill landed inside a tool, so the run proves too little. Give more --kills")
    if problems:
        sys.exit("\n".join(["\nFailed:", *problems, f"The yard and its log are kept in {root}"]))
    shutil.rmtree(root)


if __name__ == "__main__":
    main()
