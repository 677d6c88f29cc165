"""Commands that read the files and change nothing."""

import json
import os
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, AsJson, BotArgument, Directory, print_rows
from botyard.common.words import Surface

if TYPE_CHECKING:
    from botyard.policy.toolbox import Toolbox
    from botyard.tools import Scope
    from botyard.yard import Yard

_MODEL_PATIENCE_S = 60


def check(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """Find the mistakes in the yard's files, offline."""
    from botyard.yard.files import Files

    loaded = Files(directory.resolve(), os.environ).load_even_offline()
    if as_json:
        print(json.dumps([vars(problem) for problem in loaded.problems], indent=2))
    else:
        for problem in loaded.problems:
            print(problem)
        for file in () if loaded.errors else loaded.definitions.bots.values():
            live = [name for name in file.spec.channels if file.spec.is_on(name)]
            print(f"{file.name}: {file.spec.id} is ready, on {', '.join(['the terminal', *live])}")
    raise typer.Exit(1 if loaded.errors else 0)


def tools(
    bot: BotArgument = None,
    agent: Annotated[str | None, typer.Option(help="Default: the bot's top agent.")] = None,
    surface: Annotated[Surface, typer.Option(help="Where the agent works.")] = Surface.CHAT,
    for_text: Annotated[
        str | None,
        typer.Option("--for", metavar="TEXT", help="A first message, for which to select among many tools."),
    ] = None,
    as_json: AsJson = False,
    directory: Directory = HERE,
) -> None:
    """Show which tools an agent is offered for an owner, and why not the rest."""
    import asyncio

    from botyard.runtime.offers import offered_rows, withheld_rows
    from botyard.yard import Yard

    yard = Yard(directory)
    scope = yard.scope(bot, agent, surface)
    toolbox, deferred = yard.setup().toolbox(scope), set[str]()
    if toolbox.mounts or toolbox.deferrable:  # Only then is the database opened.
        toolbox, deferred = asyncio.run(_selected(yard, scope, for_text or ""))
    offered, withheld = offered_rows(toolbox, deferred), withheld_rows(toolbox, deferred)
    if as_json:
        print(json.dumps({"offered": offered, "withheld": withheld}, indent=2))
    else:
        print(f"Offered to {scope.agent_id} in a {surface}:\n")
        columns = [key for key in ("id", "alias", "class", "description") if any(row[key] for row in offered)]
        print_rows([{key: row[key] for key in columns} for row in offered], False, when_empty="Nothing.")
        print("\nWithheld:\n")
        print_rows(withheld, False, when_empty="Nothing.")
    if not (model := yard.setup().model(scope)).calls_tools:
        typer.echo(
            f"\nThese need a model that can call tools. {model.name} cannot, and is offered none.", err=True
        )


async def _selected(yard: "Yard", scope: "Scope", text: str) -> "tuple[Toolbox, set[str]]":
    """The toolbox with its servers started, and what a new conversation would defer."""
    from botyard.runtime.offers import deferred_at_first

    async with yard:
        toolbox = await yard.setup().ready(scope, yard.facilities)
        return toolbox, await deferred_at_first(
            yard.setup(), yard.facilities, toolbox, text, _MODEL_PATIENCE_S
        )


def schema() -> None:
    """Print the JSON Schema of a bot file, for editors."""
    print(schema_text(), end="")


def schema_text() -> str:
    from botyard.definitions import bot_file_schema
    from botyard.yard.files import channel_settings

    return json.dumps(bot_file_schema(channel_settings()), indent=1, sort_keys=True) + "\n"
