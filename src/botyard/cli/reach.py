"""`botyard reach`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, AsJson, BotArgument, Directory, in_yard, print_rows
from botyard.common.words import Role, Surface

if TYPE_CHECKING:
    from botyard.yard import Yard


def reach(
    bot: BotArgument = None,
    role: Annotated[Role, typer.Option(help="Whom it is working for.")] = Role.OWNER,
    surface: Annotated[Surface, typer.Option(help="Where it is working.")] = Surface.CHAT,
    as_json: AsJson = False,
    directory: Directory = HERE,
) -> None:
    """Say what a bot can read, change and contact, and through which tool."""
    from botyard.policy.reach import Finding, as_markdown, findings

    async def look(yard: "Yard") -> list[Finding]:
        setup, found = yard.setup(), list[Finding]()
        for agent in setup.bot(bot).roster:
            scope = replace(yard.scope(bot, agent, surface), role=role)
            own = list(findings(scope, await setup.ready(scope, yard.facilities), setup.catalog))
            if not as_json:
                print(as_markdown(agent, own).replace("`", "").replace("**", ""), end="\n\n")
            found += own
        return found

    found = in_yard(directory, look)
    if as_json:
        print_rows([vars(each) | {"what": each.what.replace("`", "")} for each in found], True, when_empty="")
