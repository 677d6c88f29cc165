"""`botyard forget`."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, Directory, in_yard, print_rows
from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL

if TYPE_CHECKING:
    from botyard.yard import Yard

_PLAINLY = {
    "articles": "knowledge pages",
    "calls": "tool calls",
    "entries": "transcript entries",
    "inputs": "messages in",
    "media": "images",
    "people": "time zone",
    "posts": "messages out",
    "triggers": "schedules",
}
_WHAT_STAYS = (
    "What stays: a block, spending and what they wrote for a whole bot (both without their name), "
    "other people's words, your files and backups, and the messages on the platform."
)


def forget(
    principal: Annotated[str, typer.Argument(metavar="PRINCIPAL", help="Like telegram:42, or local.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    directory: Directory = HERE,
) -> None:
    """Erase a person's data from every bot in the yard."""
    from botyard.runtime.remembering import forgetting

    if principal != LOCAL and not re.fullmatch(r"(?!bot:)[\w-]+:\S+", principal):
        raise BotyardError(f"'{principal}' is not a person. Write CHANNEL:ID, as /status shows it, or local.")

    async def look(yard: "Yard") -> dict[str, int]:
        return await yard.store.scan(lambda tx: tx.traces_of(principal))

    found = in_yard(directory, look)
    rows = [{"what": _PLAINLY.get(table, table), "count": count} for table, count in found.items()]
    print_rows(rows, as_json=False, when_empty=f"Nothing of {principal}'s is stored.")
    if found and not yes:
        typer.confirm(f"Erase all this of {principal}? It cannot be undone.", abort=True)
    # Even with nothing found, as an earlier run may have been cut short before it cleaned the file.
    in_yard(directory, lambda yard: forgetting.forget(yard.facilities, principal))
    if found:
        print(f"Erased {principal}. {_WHAT_STAYS}")
