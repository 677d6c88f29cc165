"""`code`: one turn of a machine's coding agent."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from botyard.runtime.contexts import CallContext
from botyard.runtime.finish import Finish
from botyard.runtime.machines import wire
from botyard.runtime.machines.access import usable_links
from botyard.runtime.machines.links import Link
from botyard.runtime.step import Outcome, Step
from botyard.store import Transaction
from botyard.store.records import CodingSession, new_id
from botyard.tools import Arguments, ToolError, tool
from botyard.toolsets.parameters import Text

MOST_SESSIONS = 50
"""For each audience. The one that was used longest ago makes way."""
GRACE_S = 30
"""The machine keeps the time limit, and needs a moment to stop the agent."""


async def _place(context: CallContext, directory: str, session_id: str) -> tuple[Link, CodingSession]:
    """The session that a call continues or would begin, and its machine."""
    links = [link for link in usable_links(context) if link.offer.codes]
    if not links:
        raise ToolError(
            "No connected machine has a coding agent, so nothing ran. "
            "Its owner can add `coding_agent:` to the file that `botyard connect` reads."
        )
    own = {"bot": context.bot, "audience": context.conversation.audience}
    if not session_id:
        link, directory = _choose(links, directory)
        where = {"machine": link.machine, "directory": directory}
        return link, CodingSession(id=new_id(10), handle="", used_at=context.now, **own, **where)
    session = await context.facilities.store.read(lambda tx: tx.coding_sessions.first(id=session_id, **own))
    if session is None:
        raise ToolError(f"This chat has no coding session '{session_id}'. Leave it out to start one.")
    if not (links := [link for link in links if link.machine == session.machine]):
        raise ToolError(f"That session is on {session.machine}, whose coding agent is not connected.")
    return links[0], replace(session, directory=_choose(links, directory)[1] or session.directory)


def _choose(links: list[Link], directory: str) -> tuple[Link, str]:
    """The machine that is named in front, or else the one that seems to list the directory."""
    machine, _, rest = directory.partition(":")
    if named := [link for link in links if link.machine == machine and machine != directory]:
        return named[0], rest
    path = PurePosixPath(directory)
    listing = (
        link
        for link in links
        for listed in map(PurePosixPath, link.offer.directories)
        if path.is_relative_to(listed) or path.parts[:1] == (listed.name,)
    )
    return next(listing, links[0]), directory


async def _machine(context: CallContext, given: Arguments) -> list[str]:
    if len(given["prompt"]) > wire.LONGEST_TEXT or len(given["directory"]) > wire.LONGEST_VALUE:
        raise ToolError(
            f"`prompt` can have {wire.LONGEST_TEXT:,} characters, and `directory` {wire.LONGEST_VALUE:,}."
        )
    link, _ = await _place(context, given["directory"], given["session_id"])
    return [link.machine.lower()]


@tool(hosts_of=_machine, outside_content=True, timeout_s=wire.LONGEST_CODING_S + GRACE_S)
async def code(
    context: CallContext,
    prompt: Text,
    directory: str = "",
    session_id: str = "",
    timeout_s: Annotated[float, Field(gt=0)] = wire.LONGEST_CODING_S,
) -> Finish:
    """Give one turn to the coding agent on the owner's machine. To continue, pass its session_id."""
    link, session = await _place(context, directory, session_id)
    if link.machine.lower() not in context.hosts:
        raise ToolError("The machines that are connected have just changed, so nothing ran. Call it again.")
    result = await link.ask(
        wire.Code(
            principal=context.principal,
            prompt=prompt,
            directory=session.directory,
            session=session.id,
            handle=session.handle,
            timeout_s=min(timeout_s, wire.LONGEST_CODING_S),
        )
    )

    def finish(step: Step) -> Outcome:
        if not result.handle:
            return Outcome(result.text, is_error=result.is_error)
        _keep(step.tx, replace(session, directory=result.directory, handle=result.handle))
        heading = f"session_id: {session.id}\ndirectory: {link.machine}:{result.directory}"
        return Outcome(f"{heading}\n\n{result.text}", is_error=result.is_error)

    return Finish(finish)


def _keep(tx: Transaction, session: CodingSession) -> None:
    tx.coding_sessions.delete(id=session.id)
    others = tx.coding_sessions.find(bot=session.bot, audience=session.audience)
    for old in sorted(others, key=lambda each: each.used_at, reverse=True)[MOST_SESSIONS - 1 :]:
        tx.coding_sessions.delete(id=old.id)
    tx.coding_sessions.add(replace(session, used_at=tx.now))
