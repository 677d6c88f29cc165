"""`botyard files`: what the bots keep in their virtual folders."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, AsJson, BotArgument, Directory, group, print_rows, printable, transact
from botyard.common.errors import BotyardError

if TYPE_CHECKING:
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction

app = group("List and get a bot's files, screenshots and downloads.")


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
