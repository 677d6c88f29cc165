"""How sessions stand, and who may see or cancel them."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from botyard.common.errors import BotyardError
from botyard.runtime import waits
from botyard.runtime.sessions.reporting import begun_by, in_brief, task_of
from botyard.runtime.setup import Setup
from botyard.store import Transaction
from botyard.store.records import Conversation, Wait

MOST_ENDED_LISTED = 5


@dataclass(frozen=True)
class Standing:
    id: str
    bot: str
    agent: str
    status: str
    """open, parked, paused, done, failed or cancelled."""
    started: datetime
    started_by: str
    workspace: str
    task: str
    waits_for: str
    result: str

    def __str__(self) -> str:
        waiting = f", waiting for {self.waits_for}" if self.waits_for else ""
        return f"`{self.id}` {self.agent}, {self.status}{waiting}. Task: {in_brief(self.task)}"


def standing(tx: Transaction, session: Conversation, zone: tzinfo | None = None) -> Standing:
    """Times are in `zone`, or else the machine's."""
    status: str = session.status
    awaited: list[str] = []
    if status == "open":
        awaited = [describe_wait(tx, each, zone) for each in tx.waits.find(state="open", root_id=session.id)]
        if not tx.inputs.first(root_id=session.id, state=("active", "queued")):
            awaited += [f"session {each.id}" for each in begun_by(tx, session)]
        if tx.inputs.first(root_id=session.id, state="paused"):
            status, awaited = "paused", [f"{session.started_by} to have access again"]
        elif awaited:
            status = "parked"
    task = task_of(tx, session)
    return Standing(
        id=session.id,
        bot=session.bot,
        agent=session.agent,
        status=status,
        started=session.created_at.astimezone(zone),
        started_by=session.started_by or "",
        workspace=session.workspace_id or "",
        task=task.text if task else "",
        waits_for="; ".join(awaited),
        result=session.result,
    )


def describe_wait(tx: Transaction, wait: Wait, zone: tzinfo | None = None) -> str:
    """Such as "question k3x9ab (Which branch?)". A wait's `about` detail says what it is for."""
    subjects = (wait.details.get(key) for key in ("about", "prompt", "tool", "action", "source"))
    subject = next((f" ({in_brief(str(each))})" for each in subjects if each), "")
    takes_an_answer = wait.kind in ("question", "approval", "action")
    due = tx.dues.first(kind=waits.TIMEOUT, subject=wait.id)
    until = f" until {due.at.astimezone(zone):%Y-%m-%d %H:%M}" if due else ""
    return f"{wait.kind}{f' {wait.id}' if takes_an_answer else ''}{subject}{until}"


def find_session(tx: Transaction, session_id: str) -> Conversation:
    session = tx.conversations.first(id=session_id.strip().lower(), kind="session")
    if session is None:
        raise BotyardError(f"There is no session '{session_id}'. `botyard session list` shows them.")
    return session


@dataclass(frozen=True)
class Overseer:
    """A principal in a conversation. They oversee the sessions that they began, and an owner all."""

    tx: Transaction
    setup: Setup
    principal: str
    here: Conversation

    def listed(self) -> list[Conversation]:
        """The open ones of this audience and the last few that ended, the oldest first."""
        found = self.tx.conversations.find(kind="session", audience=self.here.audience, home=self.here.home)
        own = sorted(filter(self._oversees, found), key=lambda each: each.created_at)
        ended = [each.id for each in own if each.status != "open"][-MOST_ENDED_LISTED:]
        return [each for each in own if each.status == "open" or each.id in ended]

    def to_cancel(self, session_id: str) -> Conversation:
        """From any chat, as cancelling shows nothing of it."""
        session = self.tx.conversations.first(id=session_id.lower(), kind="session", home=self.here.home)
        if session is None or not self._oversees(session):
            raise BotyardError("You have no session with that id. List the sessions to see yours.")
        return session

    def to_read(self, session_id: str) -> Conversation:
        session = self.to_cancel(session_id)
        if session.audience != self.here.audience:
            raise BotyardError("That session was begun in another chat, and can be read only there.")
        return session

    def _oversees(self, session: Conversation) -> bool:
        return session.started_by == self.principal or self.setup.owns(self.principal, session.home)
