"""`botyard chat`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, BotArgument, Directory, in_yard
from botyard.cli.picking import AskFirst, Folder, FolderAccess, Tools

if TYPE_CHECKING:
    from botyard.yard import Yard


def chat(
    bot: BotArgument = None,
    message: Annotated[
        str | None,
        typer.Option("--message", "-m", metavar="TEXT", help="Say this, print the reply and exit."),
    ] = None,
    tools: Tools = None,
    folder: Folder = None,
    access: FolderAccess = None,
    ask_first: AskFirst = False,
    directory: Directory = HERE,
) -> None:
    """Talk to a bot in the terminal."""
    if message is not None and not message.strip():
        raise typer.BadParameter("the message is empty", param_hint="-m")

    async def talk(yard: "Yard") -> bool:
        from botyard.cli.logs import log_to_file
        from botyard.cli.plain import converse, stdin_lines
        from botyard.runtime.picks import check_picks, picks_from

        log_to_file(yard.root)
        picked = picks_from(yard.setup().catalog, tools or (), folder, access, ask_first)
        await check_picks(yard.setup(), yard.facilities, yard.scope(bot), picked)
        if picks := await yard.terminal(bot).pick(picked):
            typer.echo(f"Until /new, this chat also has: {', '.join(map(str, picks))}", err=True)
        if message is None and sys.stdin.isatty() and sys.stdout.isatty():
            from botyard.cli.screen import Screen

            await Screen(yard, bot).run()
            return True
        return await converse(yard, bot, stdin_lines(message))

    raise typer.Exit(0 if in_yard(directory, talk) else 1)
