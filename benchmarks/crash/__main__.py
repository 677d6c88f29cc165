"""`python -m benchmarks.crash`. It exits 1 unless every kill was made and nothing went wrong."""

import asyncio
import shutil
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from .campaign import Campaign


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.crash")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    root, began = Path(tempfile.mkdtemp(prefix="botyard-crash-")), time.monotonic()
    campaign = Campaign(root, options.seed)
    asyncio.run(campaign.run(options.kills))

    print(f"{campaign.kills} kills in {time.monotonic() - began:.0f} s, seed {options.seed}")
    problems = campaign.shop.audit()
    if campaign.kills < options.kills:
        problems.append("the yard stopped making progress")
    if problems:
        sys.exit("\n".join(["\nFailed:", *problems, f"The yard and its log are kept in {root}"]))
    shutil.rmtree(root)


if __name__ == "__main__":
    main()
