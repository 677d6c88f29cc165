"""`botyard trigger`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, print_rows, transact
from botyard.common.errors import BotyardError
from botyard.common.names import suggest

if TYPE_CHECKING:
    from botyard.definitions.bots import BotSpec
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction

Id = Annotated[str, typer.Argument(metavar="ID", help="From the list.")]
Bot = Annotated[str | None, typer.Option(help="Default: every bot.")]

app = group("See and fire triggers.")


@app.command("list")
def list_(bot: Bot = None, as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the triggers, with each webhook's URL."""
    from botyard.runtime.triggers.viewing import summary

    def rows(tx: "Transaction", setup: "Setup") -> list[dict[str, Any]]:
        return [
            {"id": spec.id, "bot": each.id, **summary(tx, setup, each, spec)}
            for each in _bots(setup, bot)
            for spec in each.triggers
        ]

    print_rows(transact(directory, rows), as_json, when_empty="There are no triggers.")


@app.command()
def history(trigger_id: Id, bot: Bot = None, as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List a trigger's firings, and what came of each."""
    from botyard.runtime.triggers import viewing

    def rows(tx: "Transaction", setup: "Setup") -> list[dict[str, Any]]:
        trigger = tx.triggers.first(
            bot=_holder(setup, bot, trigger_id).id, name=trigger_id, is_schedule=False
        )
        return viewing.history(trigger, tx.firings.find(trigger_id=trigger.id)) if trigger else []

    print_rows(transact(directory, rows), as_json, when_empty="It has not fired yet.")


@app.command()
def fire(
    trigger_id: Id,
    payload: Annotated[
        str | None, typer.Option(metavar="JSON", help="As if a webhook had brought it.")
    ] = None,
    header: Annotated[list[str] | None, typer.Option(metavar="NAME:VALUE", help="May be repeated.")] = None,
    bot: Bot = None,
    as_json: AsJson = False,
    directory: Directory = HERE,
) -> None:
    """Fire a trigger once. `botyard run` carries out what that sets off."""
    from botyard.runtime.triggers import declared, deliveries, firing, viewing

    try:
        brought = None if payload is None else deliveries.parse_json(payload)
    except ValueError as error:
        raise BotyardError(f"--payload must be JSON: {error}.") from None
    pairs = (each.partition(":") for each in header or ())
    headers = {name.strip().lower(): value.strip() for name, _, value in pairs}

    def rows(tx: "Transaction", setup: "Setup") -> list[dict[str, Any]]:
        trigger = declared.stored(tx, _holder(setup, bot, trigger_id), trigger_id)
        return viewing.history(trigger, firing.fire(tx, setup, trigger, tx.now, brought, headers))

    print_rows(transact(directory, rows), as_json, when_empty="Nothing came of it.")


def _bots(setup: "Setup", bot: str | None) -> "list[BotSpec]":
    return [setup.bot(bot)] if bot else list(setup.bots.values())


def _holder(setup: "Setup", bot: str | None, name: str) -> "BotSpec":
    names = {each.id: [spec.id for spec in each.triggers] for each in _bots(setup, bot)}
    holders = [bot_id for bot_id, own in names.items() if name in own]
    if not holders:
        known = (each for own in names.values() for each in own)
        raise BotyardError(f"There is no trigger '{name}'. {suggest(name, known)}")
    if len(holders) > 1:
        raise BotyardError(f"{' and '.join(holders)} each have '{name}'. Choose with --bot.")
    return setup.bots[holders[0]]
