"""`botyard chat`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, BotArgument, Directory, in_yard

if TYPE_CHECKING:
    from botyard.yard import Yard


def chat(
    bot: BotArgument = None,
    message: Annotated[
        str | None,
        typer.Option("--message", "-m", metavar="TEXT", help="Say this, print the reply and exit."),
    ] = None,
    directory: Directory = HERE,
) -> None:
    """Talk to a bot in the terminal."""
    if message is not None and not message.strip():
        raise typer.BadParameter("the message is empty", param_hint="-m")

    async def talk(yard: "Yard") -> bool:
        from botyard.cli.logs import log_to_file
        from botyard.cli.plain import converse, stdin_lines

        log_to_file(yard.root)
        if message is None and sys.stdin.isatty() and sys.stdout.isatty():
            from botyard.cli.screen import Screen

            await Screen(yard, bot).run()
            return True
        return await converse(yard, bot, stdin_lines(message))

    raise typer.Exit(0 if in_yard(directory, talk) else 1)
