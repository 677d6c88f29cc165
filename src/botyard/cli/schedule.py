"""`botyard schedule`."""

from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, print_rows, transact
from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL

if TYPE_CHECKING:
    from botyard.runtime.schedules.managing import Change, Manager
    from botyard.runtime.setup import Setup
    from botyard.store import Transaction

Id = Annotated[str, typer.Argument(metavar="ID", help="From the list.")]
Bot = Annotated[str | None, typer.Option(help="Default: every bot.")]

app = group("List, change and preview schedules.")


@app.command("list")
def list_(bot: Bot = None, as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the active and paused schedules."""
    from botyard.runtime.schedules.firing import why_it_cannot_run

    def rows(tx: "Transaction", setup: "Setup") -> list[dict[str, Any]]:
        return [
            {
                "id": each.name,
                "bot": each.trigger.bot,
                "owner": each.owner,
                "when": str(each.timing),
                "state": each.trigger.state,
                "next": _local(each.trigger.next_at, each.timing.zone),
                "last": last.outcome if (last := tx.firings.last(trigger_id=each.trigger.id)) else "",
                "does": each.subscription.text,
                "note": each.trigger.why_paused or why_it_cannot_run(tx, setup, each) or "",
            }
            for manager in _managers(tx, setup, bot)
            for each in manager.visible()
            if each.trigger.bot == manager.bot
        ]

    print_rows(transact(directory, rows), as_json, when_empty="There are no schedules.")


@app.command()
def history(schedule_id: Id, bot: Bot = None, as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List a schedule's firings, and how each ended."""

    def rows(tx: "Transaction", setup: "Setup") -> list[dict[str, Any]]:
        schedule = _holder(tx, setup, bot, schedule_id).find(schedule_id)
        return [
            {
                "due": _local(firing.due_at, schedule.timing.zone),
                "outcome": firing.outcome,
                "result": firing.result,
            }
            for firing in tx.firings.find(trigger_id=schedule.trigger.id)
        ]

    print_rows(transact(directory, rows), as_json, when_empty="It has not fired yet.")


@app.command()
def pause(schedule_id: Id, bot: Bot = None, directory: Directory = HERE) -> None:
    """Stop a schedule from firing until it is resumed."""
    _apply(directory, bot, "pause", schedule_id)


@app.command()
def resume(schedule_id: Id, bot: Bot = None, directory: Directory = HERE) -> None:
    """Let a paused schedule fire again."""
    _apply(directory, bot, "resume", schedule_id)


@app.command()
def delete(schedule_id: Id, bot: Bot = None, directory: Directory = HERE) -> None:
    """Delete a schedule that was made in a chat."""
    _apply(directory, bot, "delete", schedule_id)


@app.command("run")
def run_now(schedule_id: Id, bot: Bot = None, directory: Directory = HERE) -> None:
    """Queue one extra run for `botyard run`."""
    _apply(directory, bot, "run_now", schedule_id)


@app.command()
def preview(
    cron: Annotated[str, typer.Argument(metavar="CRON", help="Five fields, in quotes.")],
    timezone: Annotated[str | None, typer.Option(help="An IANA name. Default: this machine's.")] = None,
    after: Annotated[str | None, typer.Option(metavar="ISO", help="Default: now.")] = None,
    count: Annotated[int, typer.Option(min=1, max=10_000)] = 5,
) -> None:
    """Print when a cron line would fire."""
    from zoneinfo import ZoneInfo

    from tzlocal import get_localzone

    from botyard.common.timing import Timing, cron_line, parse_moment, zone_name

    try:
        zone, now = ZoneInfo(zone_name(timezone)) if timezone else get_localzone(), datetime.now(UTC)
        timing = Timing("cron", cron_line(cron), zone, parse_moment(after, zone, now) if after else now)
    except ValueError as error:
        raise BotyardError(str(error)) from None
    for moment in islice(timing.after(timing.start), count):
        print(_local(moment, zone))


def _local(moment: datetime | None, zone: Any) -> str:
    return moment.astimezone(zone).isoformat(timespec="seconds") if moment else ""


def _managers(tx: "Transaction", setup: "Setup", bot: str | None) -> "list[Manager]":
    from botyard.runtime.schedules.from_files import match_files
    from botyard.runtime.schedules.managing import Manager

    match_files(tx, setup)
    with_schedules = [trigger.bot for trigger in tx.triggers.find(state=("active", "paused"))]
    bots = [setup.bot(bot).id] if bot else dict.fromkeys([*setup.bots, *with_schedules])
    return [Manager(tx, setup, each, LOCAL) for each in bots]


def _holder(tx: "Transaction", setup: "Setup", bot: str | None, name: str) -> "Manager":
    managers = _managers(tx, setup, bot)
    holders = [
        manager
        for manager in managers
        if any((each.name, each.trigger.bot) == (name, manager.bot) for each in manager.visible())
    ]
    if len(holders) > 1:
        raise BotyardError(
            f"{' and '.join(each.bot for each in holders)} each have '{name}'. Choose with --bot."
        )
    return (holders or managers)[0]


def _apply(directory: Path, bot: str | None, change: "Change", name: str) -> None:
    print(transact(directory, lambda tx, setup: _holder(tx, setup, bot, name).apply(change, name)))
