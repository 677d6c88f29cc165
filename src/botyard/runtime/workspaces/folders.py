"""Giving a conversation its workspace's folder."""

from datetime import timedelta
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.common.words import Actor
from botyard.definitions.bots import BotSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.runtime.workspaces.filling import fill, is_repository
from botyard.runtime.workspaces.paths import Paths
from botyard.runtime.workspaces.removing import tidy
from botyard.runtime.workspaces.rows import add_workspace
from botyard.store import Transaction
from botyard.store.records import Conversation, Workspace

_NOTING_USE_EVERY = timedelta(hours=1)


async def workspace_folder(facilities: Facilities, setup: Setup, conversation: Conversation) -> Path:
    """The real path of the folder in which a session, or a child of one, works."""
    return await folder_of(facilities, setup, await workspace_of(facilities, setup, conversation))


async def workspace_of(facilities: Facilities, setup: Setup, conversation: Conversation) -> Workspace:
    """A conversation that has none, or whose own is gone, is given its session's, or else a new one."""

    def own(tx: Transaction, conversation_id: str) -> Workspace | None:
        workspace_id = tx.conversations.get(conversation_id).workspace_id
        return tx.workspaces.first(id=workspace_id, deleted=False) if workspace_id else None

    def settle(tx: Transaction, conversation_id: str = conversation.id) -> Workspace:
        if found := own(tx, conversation_id):
            return tx.workspaces.update(found, used_at=tx.now)
        here = tx.conversations.get(conversation_id)
        if here.parent_id and here.kind != "session":
            found = settle(tx, here.parent_id)
        else:
            principal = here.started_by or Actor.of_bot(here.bot).principal
            found = add_workspace(tx, bot_of(setup, here.bot), None, here.audience, principal)
        tx.conversations.update(here, workspace_id=found.id)
        return found

    found = await facilities.store.read(lambda tx: own(tx, conversation.id))
    if found and facilities.clock.now() - found.used_at < _NOTING_USE_EVERY:
        return found
    return await facilities.store.write(settle)


async def folder_of(facilities: Facilities, setup: Setup, workspace: Workspace) -> Path:
    """Filled from its template, if this is its first use."""
    paths = await in_thread(lambda: Paths.of(facilities, workspace))
    is_here = await in_thread(paths.work.is_dir)
    if workspace.filled and not is_here and facilities.store.database.is_shared:
        raise BotyardError(
            f"The files of the workspace {workspace.id} are not on this node, and were left as they are. "
            "Every node needs the workspaces on one shared volume. If they are lost, use a new workspace."
        )
    if not (is_here and workspace.filled):
        await fill(facilities, paths, bot_of(setup, workspace.bot).workspaces.template(workspace.template))
        repository = await in_thread(lambda: is_repository(paths.work))
        await facilities.store.write(
            lambda tx: tx.workspaces.update(workspace, filled=True, repository=repository, used_at=tx.now)
        )
        await tidy(facilities, setup)
    return paths.work


def bot_of(setup: Setup, bot: str) -> BotSpec:
    if bot not in setup.bots:
        raise BotyardError(f"The workspace belongs to the bot '{bot}', which no longer exists.")
    return setup.bots[bot]
