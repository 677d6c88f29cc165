"""The tools by which a yard's owners install bundles from git."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from pydantic import Field

from botyard.common.secrets import MASK, redact
from botyard.common.words import PermissionClass, Role
from botyard.resources.harnesses import Harnesses, Proposal
from botyard.resources.harnesses.fetching import SHORTEST_COMMIT
from botyard.resources.harnesses.unpacking import check_url
from botyard.runtime.contexts import CallContext
from botyard.runtime.outbox import verbatim
from botyard.tools import AnyTool, Arguments, Scope, ToolError, Toolset
from botyard.tools.tool import ToolOptions

LONGEST_SUMMARY = 12_000
TIMEOUT_S = 300

Overrides = dict[str, Any]
Commit = Annotated[str, Field(min_length=SHORTEST_COMMIT)]
Asks = Callable[[CallContext, Arguments], Awaitable[str | None]]

_NONE: Overrides = {}

toolset = Toolset()


def _harnesses(context: CallContext) -> Harnesses:
    return context.facilities.resources.harnesses(context.facilities.store, context.principal)


def _for_owners(scope: Scope) -> str | None:
    return None if scope.role is Role.OWNER else "only an owner has the manager tools"


def _manager(
    name: str, permission: PermissionClass, asks: Asks | None = None
) -> Callable[[Callable[..., Any]], AnyTool]:
    async def vetted(context: CallContext, arguments: Arguments) -> str | None:
        """Refuses what it can before an approver is troubled, or a secret is posted to one."""
        _harnesses(context)
        in_a_room = permission != "read" and not context.conversation.direct
        reason = await asks(context, arguments) if asks else None
        return reason or ("In a room, a change to a harness always needs approval." if in_a_room else None)

    options: ToolOptions = {
        "name": name,
        "permission": permission,
        "timeout_s": TIMEOUT_S,
        "withheld": _for_owners,
        "asks": vetted,
        "outside_content": name in ("get", "fetch"),
        # An install asks in any case, and a fetch sets nothing up.
        "lasting": lambda _: permission != "read" and name not in ("install", "fetch"),
    }
    return toolset.tool(**options)


def _consent(proposal: Proposal) -> str | None:
    if not proposal.needs_consent:
        return None
    if len(summary := proposal.summary) > LONGEST_SUMMARY:
        raise ToolError(
            "What it can reach is too much to show in a chat. The operator can use `botyard harness`."
        )
    # The author chooses what is a secret, and could hide any line so.
    hidden = f"\n{MASK} hides what the harness wrote as a secret. `botyard harness fetch` shows all of it."
    return verbatim(redact(summary)) + (hidden if redact(summary) != summary else "")


async def _source_asks(context: CallContext, arguments: Arguments) -> str | None:
    if url := arguments.get("url"):
        check_url(url, arguments.get("ref"))
    return "Each fetch will send the variable in this URL to its host." if "${" in (url or "") else None


async def _install_asks(context: CallContext, arguments: Arguments) -> str | None:
    return _consent(await _harnesses(context).install(**arguments))


async def _sync_asks(context: CallContext, arguments: Arguments) -> str | None:
    return _consent(await _harnesses(context).sync(**arguments))


async def _overrides_ask(context: CallContext, arguments: Arguments) -> str | None:
    return _consent(await _harnesses(context).update_overrides(**arguments))


async def _uninstall_asks(context: CallContext, arguments: Arguments) -> str | None:
    edits = (
        (await _harnesses(context).get(arguments["name"])).get("edits")
        if arguments["discard_edits"]
        else None
    )
    return f"These edits will be lost:\n{verbatim(', '.join(edits))}" if edits else None


@_manager("list", "read")
async def list_(context: CallContext) -> Any:
    """List harnesses: git repositories of bots, agents, graphs, skills and toolsets."""
    return await _harnesses(context).list()


@_manager("get", "read")
async def get(context: CallContext, name: str) -> Any:
    """Show a harness's overrides, local edits and reach."""
    return await _harnesses(context).get(name)


@_manager("register", "write", _source_asks)
async def register(context: CallContext, name: str, url: str, ref: str = "") -> str:
    """Record a git URL, and a branch, tag or commit, under a name."""
    return await _harnesses(context).register(name, url, ref)


@_manager("update", "write", _source_asks)
async def update(context: CallContext, name: str, url: str | None = None, ref: str | None = None) -> str:
    """Change a harness's URL or ref. Then fetch and sync."""
    return await _harnesses(context).update(name, url, ref)


@_manager("fetch", "write")
async def fetch(context: CallContext, name: str) -> str:
    """Resolve its ref to a commit and show that. Nothing is installed."""
    harnesses = _harnesses(context)
    return await harnesses.show(name, await harnesses.fetch(name))


@_manager("install", "write", _install_asks)
async def install(
    context: CallContext,
    name: str,
    commit: Commit,
    overrides: Overrides = _NONE,
    into: str = "",
) -> str:
    """Install the fetched commit. into: the bot that its shared parts join."""
    harnesses = _harnesses(context)
    return await harnesses.apply(await harnesses.install(name, commit, overrides, into))


@_manager("sync", "write", _sync_asks)
async def sync(context: CallContext, name: str, commit: Commit, overrides: Overrides = _NONE) -> str:
    """Move an installed harness to the fetched commit, keeping local edits."""
    harnesses = _harnesses(context)
    return await harnesses.apply(await harnesses.sync(name, commit, overrides))


@_manager("update_overrides", "write", _overrides_ask)
async def update_overrides(context: CallContext, name: str, overrides: Overrides) -> str:
    """Merge overrides; null gives the default."""
    harnesses = _harnesses(context)
    return await harnesses.apply(await harnesses.update_overrides(name, overrides))


@_manager("uninstall", "delete", _uninstall_asks)
async def uninstall(context: CallContext, name: str, discard_edits: bool = False) -> str:
    """Remove a harness and its registration."""
    return await _harnesses(context).uninstall(name, discard_edits=discard_edits)
