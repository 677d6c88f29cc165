"""The options with which a person picks tools for a conversation."""

from pathlib import Path
from typing import Annotated

import typer

from botyard.common.words import Access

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
