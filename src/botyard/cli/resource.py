"""`botyard resource`: seeing and removing what manager tools have stored, also when a yard does not load."""

import json
import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, print_rows, printable
from botyard.common.words import LOCAL

if TYPE_CHECKING:
    from botyard.resources import Resources, Target
    from botyard.store import Transaction
    from botyard.yard.files import Files

T = TypeVar("T")

app = group("List, show and delete saved definitions, in files or the database.")
KindArgument = Annotated[str, typer.Argument(metavar="KIND", help="Such as bot, agent, binding or toolset.")]
NameArgument = Annotated[str, typer.Argument(metavar="NAME")]
BotOption = Annotated[str | None, typer.Option(help="Default: the bot in bot.yaml.")]


@app.command("list")
def list_resources(
    kind: KindArgument,
    bot: BotOption = None,
    category: Annotated[str, typer.Option(help="Only this category's members.", show_default=False)] = "",
    as_json: AsJson = False,
    directory: Directory = HERE,
) -> None:
    """List the resources of a kind, each with its home."""
    rows = _manage(
        directory, bot, kind, "", lambda resources, tx, target: resources.list(tx, target, category)
    )
    columns = dict.fromkeys((column for row in rows for column in row), "")
    print_rows([columns | row for row in rows], as_json, when_empty="There are none.")


@app.command("get")
def get_resource(
    kind: KindArgument,
    name: NameArgument,
    bot: BotOption = None,
    version: Annotated[int, typer.Option(help="An earlier version of a toolset.", show_default=False)] = 0,
    directory: Directory = HERE,
) -> None:
    """Print a resource as JSON, without its secrets."""
    found = _manage(
        directory, bot, kind, name, lambda resources, tx, target: resources.get(tx, target, version)
    )
    print(json.dumps(found, indent=2, default=str))


@app.command("delete")
def delete_resource(
    kind: KindArgument, name: NameArgument, bot: BotOption = None, directory: Directory = HERE
) -> None:
    """Delete a resource from its home."""
    print(
        printable(
            _manage(directory, bot, kind, name, lambda resources, tx, target: resources.delete(tx, target))
        )
    )


def even_if_broken(directory: Path, change: "Callable[[Transaction, Files], T]") -> T:
    """A missing credential or a stale resource keeps a yard from opening, and these commands are the cure."""
    import asyncio

    from botyard.common.clock import Clock
    from botyard.definitions import DefinitionError
    from botyard.store import Store
    from botyard.yard.files import Files

    async def opened(files: Files) -> T:
        if files.database is None:
            raise DefinitionError(files.load().errors)
        store = Store(files.database, Clock())
        try:
            return await store.write(lambda tx: change(tx, files))
        finally:
            await store.close()

    with closing(Files(directory.resolve(), os.environ)) as files:
        return asyncio.run(opened(files))


def _manage(
    directory: Path,
    bot: str | None,
    kind: str,
    name: str,
    operation: "Callable[[Resources, Transaction, Target], T]",
) -> T:
    from botyard.resources import Resources, Target

    def change(tx: "Transaction", files: "Files") -> T:
        target = Target(LOCAL, bot or next(iter(files.load().bots), ""), kind, name)
        return operation(Resources(files), tx, target)

    return even_if_broken(directory, change)
