"""The options with which a person picks tools for a conversation."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.common.words import Access, Pick

if TYPE_CHECKING:
    from botyard.tools import Scope
    from botyard.yard import Yard

Tools = Annotated[
    list[str] | None, typer.Option("--tool", metavar="NAME", help="Add a tool or a toolset. Repeatable.")
]
Folder = Annotated[
    Path | None,
    typer.Option(
        "--folder", exists=True, file_okay=False, help="Give those tools, or else `files`, this folder."
    ),
]
FolderAccess = Annotated[Access | None, typer.Option("--access", help="For the folder. Default: read_only.")]
AskFirst = Annotated[bool, typer.Option("--ask-first", help="Their first request to each host asks.")]


async def checked_picks(
    yard: "Yard", scope: "Scope", tools: Tools, folder: Folder, access: FolderAccess, ask_first: AskFirst
) -> tuple[Pick, ...]:
    from botyard.runtime.picks import check_picks, picks_from

    setup = yard.setup()
    if picks := picks_from(setup.catalog, tools or (), folder, access, ask_first):
        await check_picks(setup, yard.facilities, replace(scope, picks=picks))
    return picks
