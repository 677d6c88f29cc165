"""`botyard files`: what the bots keep in their virtual folders, and have changed in real ones."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import (
    HERE,
    AsJson,
    BotArgument,
    Directory,
    group,
    in_yard,
    print_rows,
    printable,
    transact,
)
from botyard.common.errors import BotyardError

if TYPE_CHECKING:
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction
    from botyard.store.records import Edit
    from botyard.yard import Yard

app = group("List and get a bot's files, screenshots and downloads, and undo its edits.")


@app.command("list")
def list_(bot: BotArgument = None, as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List a bot's files, whoever they belong to."""
    files = transact(directory, lambda tx, setup: tx.files.infos(bot=setup.bot(bot).id))
    rows = [
        {
            "id": file.id,
            "path": file.path,
            "bytes": file.size,
            "audience": file.audience,
            "folder": file.folder or "bot",
            "updated": file.updated_at.astimezone().isoformat(timespec="seconds"),
        }
        for file in sorted(files, key=lambda file: (file.folder, file.audience, file.path))
    ]
    print_rows(rows, as_json, when_empty="There are no files.")


@app.command()
def get(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A path or an id, from the list.")],
    bot: BotArgument = None,
    directory: Directory = HERE,
) -> None:
    """Write a file's content to standard output."""

    def content_of(tx: "Transaction", setup: "Setup") -> bytes:
        bot_id = setup.bot(bot).id
        files = tx.files.infos(bot=bot_id)
        found = [each for each in files if str(each.id) == file] or [
            each for each in files if each.path == f"/{file.lstrip('/')}"
        ]
        if not found:
            raise BotyardError(f"{bot_id} has no file '{file}'. `botyard files list {bot_id}` shows them.")
        if len(found) > 1:
            choices = ", ".join(f"{each.id} ({each.audience})" for each in found)
            raise BotyardError(f"Several files are named '{file}'. Give one of their ids: {choices}.")
        return tx.files.get(found[0].id).content

    content = transact(directory, content_of)
    if sys.stdout.isatty():
        print(printable(content.decode(errors="replace")))
    else:
        sys.stdout.buffer.write(content)


@app.command()
def edits(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the turns whose edits to real folders can be undone, the latest last."""

    def rows(tx: "Transaction", _: "Setup") -> list[dict[str, str]]:
        return [
            {
                "conversation": edit.root_id,
                "kind": (root := tx.conversations.get(edit.root_id)).kind,
                "bot": root.bot,
                "for": edit.principal,
                "folder": edit.folder,
                "when": edit.created_at.astimezone().isoformat(timespec="seconds"),
            }
            for edit in {(each.budget_id, each.folder): each for each in tx.edits.find()}.values()
        ]

    print_rows(transact(directory, rows), as_json, when_empty="There is nothing to undo.")


@app.command()
def undo(
    conversation: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]", help="A session's or another conversation's. Default: the last to edit."
        ),
    ] = None,
    directory: Directory = HERE,
) -> None:
    """Undo a session's edits to real folders, or those of another conversation's last turn."""
    from botyard.common.words import LOCAL
    from botyard.runtime.folders.undo import undo

    def last_edit(tx: "Transaction") -> "Edit":
        edit = tx.edits.last(root_id=conversation) if conversation else tx.edits.last()
        if edit is None:
            raise BotyardError("There is nothing to undo. `botyard files edits` lists what can be.")
        editing = (edit.root_id, *(each.root_id for each in tx.edits.find(after=None)))
        if turn := tx.inputs.first(root_id=editing, state="active"):
            raise BotyardError(
                f"{turn.root_id} is in the middle of a turn. Let it end, or stop it with /stop or "
                "`botyard session cancel`."
            )
        return edit

    async def work(yard: "Yard") -> str:
        return await undo(yard.facilities, (await yard.store.read(last_edit)).budget_id, LOCAL)

    lines = printable(in_yard(directory, work)).splitlines()
    print("\n".join(line for line in lines if line != "```"))
