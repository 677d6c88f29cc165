"""`botyard run`."""

from typing import Annotated

import typer

from botyard.cli.app import HERE, Directory, in_yard


def run(
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log each event.")] = False,
    directory: Directory = HERE,
) -> None:
    """Serve every bot, until SIGTERM or Ctrl-C."""
    from botyard.cli.logs import log_to_stderr
    from botyard.cli.server import serve

    log_to_stderr(verbose=verbose)
    in_yard(directory, serve)
