"""Commands about time."""

from botyard.common.errors import BotyardError
from botyard.common.timing import zone_name
from botyard.runtime.commands.registry import Speaker, command
from botyard.runtime.schedules.managing import Change, Manager
from botyard.runtime.setup import own_zone
from botyard.store.records import Person

_CHANGES: dict[str, Change] = {"pause": "pause", "resume": "resume", "delete": "delete", "run": "run_now"}


@command("schedules [pause|resume|delete|run ID]")
def schedules(speaker: Speaker, text: str) -> str:
    """List your schedules, or change one"""
    manager = Manager(speaker.tx, speaker.setup, speaker.bot.id, speaker.actor.principal)
    match text.lower().split():
        case [] | ["list"]:
            return manager.listing(speaker.chat)
        case [verb, name] if verb in _CHANGES:
            return manager.apply(_CHANGES[verb], name)
    raise BotyardError(
        "Write `/schedules`, or `/schedules pause ID`. You can also resume, delete or run one."
    )


@command("timezone [ZONE|reset]")
def timezone(speaker: Speaker, name: str) -> str:
    """Show or set your own time zone"""
    tx, principal = speaker.tx, speaker.actor.principal
    if name:
        tx.people.delete(id=principal)
    if name and name.lower() != "reset":
        try:
            tx.people.add(Person(id=principal, timezone=zone_name(name.replace(" ", "_"))))
        except ValueError as error:
            raise BotyardError(str(error)) from None
    zone = own_zone(tx, principal) or speaker.bot.zone
    after = (
        "Schedules that you have made keep their zone." if name else "To change it: `/timezone Europe/Oslo`"
    )
    return f"Your time zone is {zone}, where it is {tx.now.astimezone(zone):%H:%M}. {after}"
