"""Deleting workspaces. A row is marked first and goes last, so a crash leaves no folder unaccounted for."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import islice

from botyard.common.errors import BotyardError
from botyard.common.logs import get_logger
from botyard.common.threads import in_thread
from botyard.common.words import Audience
from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.runtime.workspaces.paths import Paths, remove_tree
from botyard.runtime.workspaces.rows import live_sessions
from botyard.store import Transaction
from botyard.store.records import Workspace

MOST_TIDIED_AT_ONCE = 10

log = get_logger(__name__)


async def delete_workspace(facilities: Facilities, workspace: Workspace) -> None:
    def mark(tx: Transaction) -> None:
        if sessions := ", ".join(live_sessions(tx, workspace)):
            raise BotyardError(
                f"The workspace {workspace.id} is in use by the session {sessions}. "
                "Let that finish, or cancel it."
            )
        _mark(tx, [workspace])

    await facilities.store.write(mark)
    await _remove(facilities, workspace)


async def forget_workspaces(facilities: Facilities, principal: str) -> None:
    """The folders of the rows that erasing a person takes. The rows are left for that."""

    def theirs(tx: Transaction) -> list[Workspace]:
        made = tx.workspaces.find(principal=principal)
        own = [each for each in made if each.audience != Audience.bot(each.bot)]
        return _mark(tx, {*own, *tx.workspaces.find(audience=Audience.person(principal))})

    for workspace in await facilities.store.write(theirs):
        await in_thread(partial(_remove_folder, facilities, workspace))


async def tidy(facilities: Facilities, setup: Setup) -> None:
    """Delete those that are past their provider's `keep_for`, and finish deletions that were cut short."""

    def expired(tx: Transaction) -> list[Workspace]:
        _mark(tx, islice(_expired(tx, setup), MOST_TIDIED_AT_ONCE))
        return tx.workspaces.find(deleted=True)

    for workspace in await facilities.store.write(expired):
        try:
            await _remove(facilities, workspace)
        except BotyardError as error:
            log.warning("%s", error)


def _expired(tx: Transaction, setup: Setup) -> Iterator[Workspace]:
    for bot in setup.bots.values():
        for name, provider in bot.workspaces.providers.items():
            if provider.keep_for is not None:
                made = tx.workspaces.find(bot=bot.id, provider=name, lasting=False, deleted=False)
                yield from (each for each in made if _is_unused_since(tx, each, tx.now - provider.keep_for))


def _is_unused_since(tx: Transaction, workspace: Workspace, cut_off: datetime) -> bool:
    if workspace.used_at > cut_off or live_sessions(tx, workspace):
        return False
    sessions = tx.conversations.find(workspace_id=workspace.id, kind="session")
    # A session may have been parked for longer than that, and have ended just now.
    latest = filter(None, (tx.entries.last(conversation_id=each.id) for each in sessions))
    return all(entry.created_at <= cut_off for entry in latest)


def _mark(tx: Transaction, workspaces: Iterable[Workspace]) -> list[Workspace]:
    marked = [tx.workspaces.update(each, deleted=True) for each in workspaces]
    for each in marked:
        tx.emit("workspace.deleted", each.bot, workspace=each.id)
    return marked


async def _remove(facilities: Facilities, workspace: Workspace) -> None:
    await in_thread(lambda: _remove_folder(facilities, workspace))
    await facilities.store.write(lambda tx: tx.workspaces.delete(id=workspace.id))


def _remove_folder(facilities: Facilities, workspace: Workspace) -> None:
    top = Paths.of(facilities, workspace).top
    if workspace.filled and facilities.store.database.is_shared and not top.exists():
        log.warning(
            "The deleted workspace's folder is not on this node. If another has it, remove it: %s", top
        )
    remove_tree(top)
