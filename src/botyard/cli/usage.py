"""`botyard usage`."""

from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from botyard.cli.app import HERE, AsJson, Directory, print_rows, transact

if TYPE_CHECKING:
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction


def usage(
    bot: Annotated[str | None, typer.Argument(metavar="[BOT]", help="Default: every bot.")] = None,
    days: Annotated[int, typer.Option(min=1, max=3660, help="How many days, up to today.")] = 1,
    by: Annotated[Literal["model", "principal"], typer.Option(help="What to add up by.")] = "model",
    as_json: AsJson = False,
    directory: Directory = HERE,
) -> None:
    """Show the requests, tokens and dollars spent on models."""
    from botyard.runtime.caps import local_midnight

    def rows(tx: "Transaction", setup: "Setup") -> list[dict[str, Any]]:
        return [
            {"bot": each.id, by: key, **asdict(total), "usd": round(total.usd, 6)}
            for each in ([setup.bot(bot)] if bot else setup.bots.values())
            for key, total in tx.spending.totals(
                local_midnight(tx.now, each) - timedelta(days=days - 1), by, bot=each.id
            ).items()
        ]

    print_rows(transact(directory, rows), as_json, when_empty="Nothing has been spent.")
