"""Kill a node, pause a node and restart PostgreSQL under load, then time one node and two.

It exits 1 if a message is lost, doubled without a mark or out of order, if a side effect is repeated,
or if a takeover is late.
"""

import asyncio
import shutil
import signal
import sys
import tempfile
from argparse import ArgumentDefaultsHelpFormatter, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from benchmarks.cluster import throughput
from benchmarks.cluster.faults import FAULTS, Drill
from botyard.common.errors import BotyardError
from botyard.testing.postgres import PostgresServer

PARTS = ("faults", "throughput")


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise ArgumentTypeError(f"it must be at least {least}")
        return int(text)

    return number


def read_options() -> Namespace:
    parser = ArgumentParser(
        "python -m benchmarks.cluster", description=__doc__, formatter_class=ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="what to run")
    parser.add_argument("--chats", type=at_least(30), default=200, help="people who write")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=FAULTS, help="in this order")
    parser.add_argument("--rate", type=at_least(4), default=10, help="messages a second during the faults")
    parser.add_argument("--seed", type=int, default=1, help="for the messages and the model's delays")
    parser.add_argument("--rounds", type=at_least(1), default=4, help="timed turns in each chat")
    parser.add_argument("--keep", action="store_true", help="keep the nodes' logs after a good run too")
    return parser.parse_args()


async def measure(options: Namespace, root: Path, postgres: PostgresServer) -> list[str]:
    problems = []
    if "faults" in options.parts:
        drill = Drill(root, postgres, options.chats, options.rate, options.seed)
        await drill.run(options.faults)
        problems = drill.audit()
    if "throughput" in options.parts:
        await throughput.compare(root, postgres, options.chats, options.rounds)
    return problems


def main() -> None:
    options = read_options()
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # Or the servers stay.
    tempfile.tempdir = "/var/tmp"  # /tmp may be in memory, where a commit costs nothing.
    try:
        server = PostgresServer(shared_preload_libraries="pg_stat_statements")
    except BotyardError as error:
        sys.exit(str(error))
    root = Path(tempfile.mkdtemp(prefix="botyard-cluster-"))
    print(f"The nodes and their logs are in {root}, which is kept if the run fails.", file=sys.stderr)
    with server:
        problems = asyncio.run(measure(options, root, server))
    if problems:
        sys.exit("\n".join(["Failed:", *problems]))
    if not options.keep:
        shutil.rmtree(root)


if __name__ == "__main__":
    main()
