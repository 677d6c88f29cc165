"""Which machines a call may use."""

from botyard.common.words import Audience, Role
from botyard.definitions.machines import MachineSpec
from botyard.runtime.contexts import CallContext
from botyard.runtime.machines.links import Link, Machines
from botyard.runtime.remembering.audiences import Viewer
from botyard.tools import ToolError

_A_ROOM = Audience.room("", "").removesuffix(":")
_ON_ANOTHER_NODE = (
    " It may be connected to another of the yard's nodes: a call reaches only the machines of the node "
    "that runs its turn, so run `botyard connect` once for each node's own address."
)


def permitted_machines(context: CallContext) -> list[str]:
    """In the file's order. If there are none, it raises `ToolError` with the reason."""
    machines = {name: each for name, each in context.scope.bot.machines.items() if each.is_on}
    if not machines:
        raise ToolError(
            "No machine is connected, so nothing ran. An owner can give one a token under `machines:` in "
            "the bot's file, start `botyard run`, and run `botyard connect URL` on that machine."
        )
    refusals = {name: _refusal(context, each) for name, each in machines.items()}
    if not (names := [name for name, refusal in refusals.items() if not refusal]):
        raise ToolError(f"Denied, so nothing ran. {' '.join(dict.fromkeys(refusals.values()))}")
    return names


def usable_links(context: CallContext) -> list[Link]:
    """Those of them that are connected. It raises likewise."""
    names, machines = permitted_machines(context), context.scope.bot.machines
    links = filter(None, (context.facilities.get(Machines).links.get((context.bot, name)) for name in names))
    # The gate takes a moment to notice a changed token.
    if not (usable := [link for link in links if link.admitted_by.token == machines[link.machine].token]):
        raise ToolError(
            "No machine is connected, so nothing ran. While `botyard run` serves the yard, "
            f"run `botyard connect URL` on {' or '.join(names)}."
            + (_ON_ANOTHER_NODE if context.facilities.store.database.is_shared else "")
        )
    return usable


def _refusal(context: CallContext, machine: MachineSpec) -> str:
    if context.role is not Role.OWNER and context.principal not in machine.allow:
        return f"A machine is for the owners and those in its `allow`, and {context.principal} is neither."
    if (audience := Viewer.of(context).here) is None:
        return "A machine cannot be used by a run that posts in another person's direct chat."
    # Others there would see the results, and their words are in the history that steers the call.
    if audience.startswith(_A_ROOM) and (room := audience.removeprefix(_A_ROOM)) not in machine.rooms:
        return f"A machine can be used in a direct chat or in its `rooms`, and {room} is not among them."
    return ""
