"""`botyard connect`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.common.secrets import redact

if TYPE_CHECKING:
    from collections.abc import Coroutine, Iterator

    from botyard.connect.settings import Settings


def connect(
    url: Annotated[str, typer.Argument(metavar="URL", help="The yard's address, as `botyard run` logs it.")],
    config: Annotated[Path, typer.Option(metavar="FILE", help="What this machine offers.")] = Path(
        "machine.yaml"
    ),
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Send the token unencrypted to a host that is not loopback.")
    ] = False,
) -> None:
    """Offer this machine's actions and coding agent to a yard. The token is in BOTYARD_MACHINE_TOKEN."""
    import asyncio

    from botyard.cli.logs import log_to_stderr
    from botyard.common.clock import Clock
    from botyard.connect.dialling import address, stay_connected
    from botyard.connect.loading import load_machine

    yard = address(url, insecure=insecure)
    machine = load_machine(config, os.environ)
    for line in (*map(str, machine.warnings), *_offered(machine.settings)):
        print(redact(line), flush=True)
    log_to_stderr(verbose=False)
    asyncio.run(_until_signalled(stay_connected(yard, machine, Clock())))


def _offered(settings: "Settings") -> "Iterator[str]":
    yield "This machine offers:"
    for name, action in settings.actions.items():
        effect = "changes the machine" if action.changes else "only reads"
        yield f"  {name}({', '.join(action.parameters)}), which {effect}: {' '.join(action.command)}"
    if agent := settings.coding_agent:
        reach = f"in a sandbox that reaches {', '.join(agent.hosts) or 'no host'}"
        yield f"  a coding agent, {reach if agent.sandbox else 'with NO sandbox'}: {' '.join(agent.command)}"
    for directory in settings.directories:
        yield f"  the directory {directory}"


async def _until_signalled(work: "Coroutine[None, None, None]") -> None:
    import asyncio
    import signal
    from contextlib import suppress

    task = asyncio.create_task(work)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        await task
