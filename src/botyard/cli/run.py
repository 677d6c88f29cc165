"""`botyard run`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, Directory, in_yard

if TYPE_CHECKING:
    from botyard.yard import Yard


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def run(
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log each event.")] = False,
    log_format: Annotated[
        LogFormat,
        typer.Option(envvar="BOTYARD_LOG_FORMAT", case_sensitive=False, help="json is one object a line."),
    ] = LogFormat.TEXT,
    directory: Directory = HERE,
) -> None:
    """Serve every bot, until SIGTERM or Ctrl-C."""
    from botyard.cli.json_logs import logging_json
    from botyard.cli.logs import log_to_stderr

    if log_format is LogFormat.JSON:
        with logging_json(verbose=verbose):
            in_yard(directory, lambda yard: _serve(yard, prints_link=False))
    else:
        log_to_stderr(verbose=verbose)
        in_yard(directory, _serve)


async def _serve(yard: "Yard", *, prints_link: bool = True) -> None:
    from botyard.cli.server import serve
    from botyard.service.monitoring.tracing import traced

    async with traced(yard.facilities.env):
        await serve(yard, prints_link=prints_link)
