"""Making workspaces known, and saying who may use them."""

from botyard.common.errors import BotyardError
from botyard.common.words import LOCAL, Actor, Audience, Role
from botyard.definitions.bots import BotSpec
from botyard.definitions.workspaces import DEFAULT
from botyard.runtime.setup import Setup
from botyard.runtime.unfinished import can_go_on
from botyard.store import Transaction
from botyard.store.records import Workspace, new_id


def add_workspace(
    tx: Transaction, bot: BotSpec, template: str | None, audience: str, principal: str, lasting: bool = False
) -> Workspace:
    """Only the row: the folder is filled at first use. Raises for a template that the bot does not have."""
    spec = bot.workspaces.template(template or DEFAULT)
    workspace = Workspace(
        id=new_id(10),
        bot=bot.id,
        audience=audience,
        principal=principal,
        template=template or DEFAULT,
        provider=spec.provider,
        location=bot.workspaces.provider(spec.provider).folder or "",
        repository=bool(spec.git),
        lasting=lasting,
        used_at=tx.now,
        created_at=tx.now,
    )
    tx.emit("workspace.created", bot.id, workspace=workspace.id)
    return tx.workspaces.add(workspace)


def may_use_template(setup: Setup, bot: BotSpec, name: str, principal: str) -> bool:
    """One that has left the file has nothing to guard."""
    template = bot.workspaces.templates.get(name)
    is_trusted = setup.owns(principal, bot.id) or principal == Actor.of_bot(bot.id).principal
    return template is None or is_trusted or template.admits(principal)


def check_template(setup: Setup, bot: BotSpec, name: str, principal: str) -> None:
    if not may_use_template(setup, bot, name, principal):
        raise BotyardError(
            f"The template '{name}' is for the owners and those in its `allow`, and {principal} is neither."
        )


def live_sessions(tx: Transaction, workspace: Workspace) -> list[str]:
    using = tx.conversations.find(workspace_id=workspace.id, kind="session")
    return [each.id for each in using if can_go_on(tx, each)]


def visible_workspaces(tx: Transaction, bot: str, audience: str | None) -> list[Workspace]:
    """Those whose files may enter the prompts of an audience, the oldest first."""
    audiences = (Audience.bot(bot), audience) if audience else (Audience.bot(bot),)
    found = tx.workspaces.find(bot=bot, audience=audiences, deleted=False)
    return sorted(found, key=lambda each: each.created_at)


def visible_workspace(tx: Transaction, bot: str, workspace_id: str, audience: str | None) -> Workspace:
    found = tx.workspaces.first(id=workspace_id, bot=bot, deleted=False)
    if found is None or found.audience not in (audience, Audience.bot(bot)):
        raise BotyardError(f"There is no workspace '{workspace_id}' here. List them to see what there is.")
    return found


def usable_workspace(
    tx: Transaction, bot: str, workspace_id: str, audience: str | None, principal: str, role: Role
) -> Workspace:
    """One that the principal may work in, from a conversation of that audience. Raises otherwise."""
    at_the_shell = principal == LOCAL and audience == Audience.person(LOCAL)
    if at_the_shell and (found := tx.workspaces.first(id=workspace_id, bot=bot, deleted=False)):
        return found  # The operator can open its folder anyway.
    found = visible_workspace(tx, bot, workspace_id, audience)
    if principal != found.principal and role is not Role.OWNER:
        raise BotyardError(
            f"Only whoever made the workspace {found.id}, or an owner, may change it. Use a new one."
        )
    return found
