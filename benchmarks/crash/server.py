"""`botyard run`, forked from a process that has done nothing but import."""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from pathlib import Path

from botyard.cli import main

LOG = "run.log"

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [
        __name__,
        "botyard.cli.server",
        "botyard.models.sdks.openai",
        "botyard_discord.adapter",
        "botyard_slack.adapter",
        "botyard_telegram.adapter",
    ]
)


@contextmanager
def serving(root: Path) -> Iterator[BaseProcess]:
    """On leaving, the process gets SIGKILL."""
    (root / LOG).touch()
    process = _forks.Process(target=_run, args=[root], daemon=True)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def _run(root: Path) -> None:
    os.chdir(root)
    os.environ.clear()  # No key or proxy of the developer's may lead it away from the fakes.
    with (root / LOG).open("a") as log:
        for stream in sys.stdout, sys.stderr:
            os.dup2(log.fileno(), stream.fileno())
    sys.argv = ["botyard", "run"]
    main()
