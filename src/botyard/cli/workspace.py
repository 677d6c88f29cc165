"""`botyard workspace`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, in_yard, print_rows, transact
from botyard.common.errors import BotyardError

if TYPE_CHECKING:
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction
    from botyard.store.records import Workspace
    from botyard.yard import Yard

app = group("See and delete workspaces.")


@app.command("list")
def list_(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the workspaces, with the open sessions that use them."""
    from botyard.runtime.workspaces.rows import live_sessions

    def rows(tx: "Transaction", _: "Setup") -> list[dict[str, Any]]:
        return [
            {
                "id": each.id,
                "bot": each.bot,
                "template": each.template,
                "by": each.principal,
                "made": each.created_at.astimezone().isoformat(timespec="seconds"),
                "sessions": live_sessions(tx, each) if as_json else " ".join(live_sessions(tx, each)),
            }
            for each in sorted(tx.workspaces.find(deleted=False), key=lambda each: each.created_at)
        ]

    print_rows(transact(directory, rows), as_json, when_empty="There are no workspaces.")


@app.command()
def path(
    name: Annotated[str, typer.Argument(metavar="ID", help="A workspace's, or a session's.")],
    directory: Directory = HERE,
) -> None:
    """Print a workspace's folder."""
    from botyard.runtime.workspaces import folder_of, workspace_folder

    async def find(yard: "Yard") -> object:
        session = await yard.store.read(lambda tx: tx.conversations.first(id=name, kind="session"))
        if session and session.status == "open":
            return await workspace_folder(yard.facilities, yard.setup(), session)
        found = await _named(yard, (session and session.workspace_id) or name)
        return await folder_of(yard.facilities, yard.setup(), found)

    print(in_yard(directory, find))


@app.command()
def delete(
    name: Annotated[str, typer.Argument(metavar="ID")],
    directory: Directory = HERE,
) -> None:
    """Delete a workspace and its files, for good."""
    from botyard.runtime.workspaces.removing import delete_workspace

    async def remove(yard: "Yard") -> None:
        await delete_workspace(yard.facilities, await _named(yard, name, deleted=(False, True)))

    in_yard(directory, remove)
    print(f"Deleted {name}.")


async def _named(yard: "Yard", name: str, deleted: tuple[bool, ...] = (False,)) -> "Workspace":
    if found := await yard.store.read(lambda tx: tx.workspaces.first(id=name, deleted=deleted)):
        return found
    raise BotyardError(f"There is no workspace '{name}'. `botyard workspace list` shows what there is.")
