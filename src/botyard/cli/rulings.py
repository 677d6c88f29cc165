"""`botyard rulings`."""

from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, AsJson, Directory, print_rows, transact

if TYPE_CHECKING:
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction
    from botyard.store.records import Ruling

_IN_TABLE = ("time", "agent", "principal", "tool", "policy", "verdict", "reason")


def rulings(
    bot: Annotated[str | None, typer.Argument(metavar="[BOT]", help="Default: every bot.")] = None,
    last: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many.")] = 50,
    as_json: AsJson = False,
    directory: Directory = HERE,
) -> None:
    """List what approval policies have decided, the latest last."""

    def latest(tx: "Transaction", setup: "Setup") -> "list[Ruling]":
        return tx.rulings.newest(last, **({"bot": setup.bot(bot).id} if bot else {}))

    rows = []
    for ruling in reversed(transact(directory, latest)):
        row = {"time": ruling.created_at.isoformat(timespec="seconds"), **vars(ruling)}
        del row["created_at"], row["digest"]
        rows.append(row if as_json else {name: row[name] for name in _IN_TABLE})
    print_rows(rows, as_json, when_empty="No policy has decided anything.")
