"""One principal's sessions. Starting and cancelling pass the gate, as an agent's calls do."""

import json
from dataclasses import dataclass

from botyard.common.words import API, Surface
from botyard.runtime import logbook
from botyard.runtime.addresses import own_address
from botyard.runtime.calls import Failure
from botyard.runtime.direct import DirectScope, call_directly
from botyard.runtime.principals import Identity
from botyard.runtime.sessions.overview import Standing, standing
from botyard.runtime.setup import Setup
from botyard.runtime.sight import Sight
from botyard.service.access import Access
from botyard.service.errors import ServiceError, check_length, failure_of
from botyard.store import Transaction
from botyard.store.records import Conversation
from botyard.tools import Arguments, Scope, find_tool

START, CANCEL = "workspaces__start_session", "workspaces__cancel_session"


@dataclass(frozen=True)
class Sessions:
    """Each method checks access afresh, and raises `ServiceError`."""

    access: Access

    async def start(self, arguments: Arguments) -> Standing:
        """With the top agent's own tools, as a bot whose file gives its chats no sessions must start none."""
        setup, who = await self.access.check()
        check_length(arguments["prompt"], setup.bots[who.bot], "prompt")
        scope = Scope(setup.bots[who.bot], who.bot, Surface.CHAT, who.role)
        if START not in setup.toolbox(scope).offered:
            why = setup.toolbox(scope).withheld.get(START, "it is not offered")
            advice = f"The top agent of {who.bot} needs that tool, from the toolset `workspaces`."
            raise ServiceError("denied", f"start_session cannot be called: {why}. {advice}")
        said = await self._call(setup, who, scope, START, arguments)
        return await self.get(said.removeprefix("Started session ").split()[0])

    async def cancel(self, session_id: str) -> Standing:
        session = await self.get(session_id)
        if session.status in ("done", "failed"):
            raise ServiceError("conflict", f"The session has ended: it is {session.status}.", "id")
        if session.status != "cancelled":
            setup, who = await self.access.check()
            scope = DirectScope(setup.bots[who.bot], who.bot, Surface.CHAT, who.role, "service")
            await self._call(setup, who, scope, CANCEL, {"session_id": session.id})
        return await self.get(session.id)

    async def get(self, session_id: str) -> Standing:
        _, who = await self.access.check()
        return await self.access.yard.store.read(lambda tx: standing(tx, _find(tx, who, session_id)))

    async def logs(self, session_id: str, last: int) -> list[logbook.Line]:
        _, who = await self.access.check()
        return await self.access.yard.store.scan(
            lambda tx: logbook.lines_of(tx, _find(tx, who, session_id), last=last)
        )

    async def page(self, most: int, before: str | None) -> tuple[list[Standing], str | None]:
        """The newest first, and the `before` of the next page."""
        _, who = await self.access.check()

        def read(tx: Transaction) -> tuple[list[Standing], str | None]:
            seen = filter(Sight.of(tx, who).sees, tx.conversations.find(kind="session", home=who.bot))
            found = sorted(seen, key=lambda each: (each.created_at, each.id), reverse=True)
            if before is not None:
                found = found[found.index(_find(tx, who, before, "before")) + 1 :]
            following = found[most - 1].id if len(found) > most else None
            return [standing(tx, each) for each in found[:most]], following

        return await self.access.yard.store.scan(read)

    async def _call(self, setup: Setup, who: Identity, scope: Scope, tool_id: str, given: Arguments) -> str:
        facilities, chat = self.access.yard.facilities, own_address(who.bot, API, who.principal)
        outcome = await call_directly(facilities, setup, who, scope, tool_id, json.dumps(given), beside=chat)
        if outcome.is_error:
            cause = outcome.cause if isinstance(outcome, Failure) else None
            raise failure_of(find_tool(tool_id, setup.catalog["workspaces"]), given, outcome.text, cause)
        return outcome.text


def _find(tx: Transaction, who: Identity, session_id: str, field: str = "id") -> Conversation:
    session = Sight.of(tx, who).find(session_id)
    if session is None or session.kind != "session":
        raise ServiceError("not_found", "You have no session with that id.", field)
    return session
