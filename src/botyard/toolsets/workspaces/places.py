"""Providers, templates and workspaces, from outside."""

from dataclasses import replace
from typing import Any

from pydantic import NonNegativeInt

from botyard.common.threads import in_thread
from botyard.definitions.workspaces import DEFAULT
from botyard.runtime.contexts import AtomicContext, CallContext
from botyard.runtime.remembering.audiences import Viewer
from botyard.runtime.step import Outcome
from botyard.runtime.workspaces import add_workspace, check_template, removing, usable_workspace
from botyard.runtime.workspaces.rows import (
    live_sessions,
    may_use_template,
    visible_workspace,
    visible_workspaces,
)
from botyard.store.records import Workspace
from botyard.tools import AnyTool, ToolError, ToolResult, Toolset, tool
from botyard.toolsets.manager import Fields, manager_tool, resource_create, resource_delete, resource_list
from botyard.toolsets.parameters import Text
from botyard.toolsets.workspace.files import FILLING_S, WorkspaceFiles

MOST_LASTING = 20
"""For one person and bot."""
MOST_LISTED = 50

toolset = Toolset()


@manager_tool("read", toolset, "provider")
def provider_list(context: AtomicContext) -> Any:
    """List workspace providers."""
    return _with_the_default(resource_list(context, "provider"))


@manager_tool("write", toolset, "provider")
def provider_create(context: AtomicContext, name: str, fields: Fields) -> Any:
    """fields: folder, sandbox, hosts, programs, limits."""
    return resource_create(context, "provider", name, fields)


@manager_tool("delete", toolset, "provider")
def provider_delete(context: AtomicContext, name: str) -> Any:
    """Delete one."""
    return resource_delete(context, "provider", name)


@manager_tool("read", toolset, "template")
def template_list(context: AtomicContext) -> Any:
    """List workspace templates."""
    return _with_the_default(resource_list(context, "template"))


@manager_tool("write", toolset, "template")
def template_create(context: AtomicContext, name: str, fields: Fields) -> Any:
    """fields: description, provider, files {path: text}, git, folder, env."""
    return resource_create(context, "template", name, fields)


@manager_tool("delete", toolset, "template")
def template_delete(context: AtomicContext, name: str) -> Any:
    """Delete one."""
    return resource_delete(context, "template", name)


def _with_the_default(listed: list[Fields]) -> list[Fields]:
    written = any(each["name"] == DEFAULT for each in listed)
    return listed if written else [{"name": DEFAULT, "home": "built in"}, *listed]


@toolset.tool(permission="read")
def list_workspaces(context: AtomicContext) -> Fields:
    """List this chat's latest workspaces, and the templates for new ones."""
    tx, bot = context.step.tx, context.scope.bot
    found = visible_workspaces(tx, context.bot, Viewer.of(context).here)
    return {
        "workspaces": [
            {
                "id": each.id,
                "template": each.template,
                "made": f"{each.created_at.astimezone(context.scope.zone):%Y-%m-%d %H:%M}",
                "by": each.principal,
                "in_use_by": live_sessions(tx, each),
            }
            for each in sorted(found, key=lambda each: each.lasting)[-MOST_LISTED:]
        ],
        "templates": {
            name: each.description
            for name, each in bot.workspaces.all_templates.items()
            if may_use_template(context.setup, bot, name, context.principal)
        },
    }


@toolset.tool(contained=True)
def create_workspace(context: AtomicContext, template: str = DEFAULT) -> str:
    """Make a workspace that lasts, for several sessions to use."""
    tx, audience = context.step.tx, Viewer.of(context).audience_to_write(shared=False, otherwise="")
    own = tx.workspaces.count(bot=context.bot, principal=context.principal, lasting=True, deleted=False)
    if own >= MOST_LASTING:
        raise ToolError(f"One person can keep at most {MOST_LASTING} workspaces. Delete one first.")
    check_template(context.setup, context.scope.bot, template, context.principal)
    made = add_workspace(tx, context.scope.bot, template, audience, context.principal, lasting=True)
    return f"Made the workspace {made.id}."


@toolset.tool(permission="delete", contained=True, timeout_s=FILLING_S)
async def delete_workspace(context: CallContext, workspace: str) -> str:
    """Delete a workspace and its files, for good."""
    await removing.delete_workspace(context.facilities, await _usable(context, workspace))
    return f"Deleted the workspace {workspace}."


@tool(permission="read", outside_content=True, timeout_s=FILLING_S)
async def read_file(
    context: CallContext, workspace: str, path: str = ".", offset: NonNegativeInt = 0
) -> str | Outcome | ToolResult:
    """Read a file in a workspace, or list a directory."""
    here = Viewer.of(context).here
    found = await context.facilities.store.read(
        lambda tx: visible_workspace(tx, context.bot, workspace, here)
    )
    files = await WorkspaceFiles.within(context, found, "Reading a directory")
    if await in_thread(lambda: files.is_directory(path)):
        return await in_thread(lambda: files.listing(path, offset))
    return await files.reading(path, offset)


@tool(contained=True, timeout_s=FILLING_S)
async def write_file(context: CallContext, workspace: str, path: Text, content: str) -> str:
    """Create or replace a text file in a workspace."""
    files = await WorkspaceFiles.within(context, await _usable(context, workspace), "read_file")
    return await in_thread(lambda: files.save(path, content))


async def _usable(context: CallContext, workspace: str) -> Workspace:
    who = Viewer.of(context)
    return await context.facilities.store.read(
        lambda tx: usable_workspace(tx, who.bot, workspace, who.here, who.principal, who.role)
    )


def _by_id_only(made: AnyTool) -> AnyTool:
    """Its bare name means the tool of `files`. What a file forbids by that name is forbidden here too."""
    return replace(made, ceded=frozenset([made.name]), other_aliases=(made.name,))


toolset.add(_by_id_only(read_file))
toolset.add(_by_id_only(write_file))
