"""Where a workspace's folder is, and making it at first use."""

import asyncio
from datetime import timedelta
from pathlib import Path
from weakref import WeakValueDictionary

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.definitions.bots import BotSpec
from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.runtime.workspaces.filling import fill
from botyard.runtime.workspaces.rows import add_workspace
from botyard.store import Transaction
from botyard.store.records import Conversation, Workspace

_NOTING_USE_EVERY = timedelta(hours=1)


class _Locks:
    """So that calls which run side by side fill a folder once."""

    def __init__(self, facilities: Facilities) -> None:
        self.by_id: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def close(self) -> None:
        pass


def path_of(facilities: Facilities, workspace: Workspace) -> Path:
    """It may not exist yet."""
    given = workspace.location and facilities.root / Path(workspace.location).expanduser()
    return (given or facilities.state_folder / "workspaces").resolve() / workspace.id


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
            principal = here.started_by or f"bot:{here.bot}"
            found = add_workspace(tx, bot_of(setup, here.bot), None, here.audience, principal)
        tx.conversations.update(here, workspace_id=found.id)
        return found

    found = await facilities.store.read(lambda tx: own(tx, conversation.id))
    if found and facilities.clock.now() - found.used_at < _NOTING_USE_EVERY:
        return found
    return await facilities.store.write(settle)


async def folder_of(facilities: Facilities, setup: Setup, workspace: Workspace) -> Path:
    """Filled from its template, if this is its first use."""
    async with facilities.get(_Locks).by_id.setdefault(workspace.id, asyncio.Lock()):
        folder = await in_thread(lambda: path_of(facilities, workspace))
        if not await in_thread(folder.is_dir):
            template = bot_of(setup, workspace.bot).workspaces.template(workspace.template)
            await fill(facilities, folder, template)
    return folder


def bot_of(setup: Setup, bot: str) -> BotSpec:
    if bot not in setup.bots:
        raise BotyardError(f"The workspace belongs to the bot '{bot}', which no longer exists.")
    return setup.bots[bot]
