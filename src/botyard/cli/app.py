"""What the commands share."""

import json
import os
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction
    from botyard.yard import Yard

T = TypeVar("T")
HERE = Path()
_DIRECTORY_VARIABLE = "BOTYARD_DIR"

Directory = Annotated[
    Path,
    typer.Option(
        "-C", metavar="DIR", envvar=_DIRECTORY_VARIABLE, help="The yard's folder.", show_default=False
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
BotArgument = Annotated[str | None, typer.Argument(metavar="[BOT]", help="Default: the bot in bot.yaml.")]


def group(summary: str, *, needs_command: bool = True) -> typer.Typer:
    # Plain help, because importing rich would double the time that it takes.
    return typer.Typer(
        help=summary,
        no_args_is_help=needs_command,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


app = group("Chat bots that you can give to a team.")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("botyard"))
        raise typer.Exit


def pass_on(directory: Path) -> None:
    """Lets -C come before a command as well as after it."""
    os.environ[_DIRECTORY_VARIABLE] = str(directory)


@app.callback()
def _options(
    directory: Directory = HERE,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass_on(directory)


def in_yard(directory: Path, work: "Callable[[Yard], Awaitable[T]]") -> T:
    import asyncio

    from botyard.yard import Yard

    async def opened() -> T:
        async with Yard(directory) as yard:
            return await work(yard)

    return asyncio.run(opened())


def transact(directory: Path, change: "Callable[[Transaction, Setup], T]") -> T:
    async def work(yard: "Yard") -> T:
        setup = yard.setup()
        return await yard.store.write(lambda tx: change(tx, setup))

    return in_yard(directory, work)


def printable(text: str) -> str:
    """Without control characters, through which other people's text could drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def print_rows(rows: Sequence[Mapping[str, Any]], as_json: bool, *, when_empty: str) -> None:
    if as_json:
        print(json.dumps(rows, indent=2, default=str))
        return
    if not rows:
        print(when_empty)
        return
    lines = [
        [name.upper() for name in rows[0]],
        *([" ".join(printable(str(cell)).split()) for cell in row.values()] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
