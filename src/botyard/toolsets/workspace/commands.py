"""The tools that run programs in a workspace."""

import os
import shlex
import shutil
import sys
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from botyard.common.threads import in_thread
from botyard.definitions.workspaces import LONGEST_COMMAND, ProviderSpec, TemplateSpec
from botyard.runtime.contexts import CallContext
from botyard.runtime.step import Outcome
from botyard.runtime.workspaces import check_template, folder_of, workspace_of
from botyard.runtime.workspaces.filling import is_repository
from botyard.runtime.workspaces.folders import bot_of
from botyard.runtime.workspaces.paths import Paths
from botyard.tools import Arguments, Scope, ToolError, Toolset
from botyard.tools.tool import ToolOptions
from botyard.toolsets.files.operations import MOST_MATCHES
from botyard.toolsets.files.real import CLUTTER
from botyard.toolsets.workspace.files import FILLING_S, WorkspaceFiles
from botyard.toolsets.workspace.running import Runner
from botyard.toolsets.workspace.sandbox import Bubblewrap

LONGEST_LINE = 300
_GIT_NEEDS_A_SANDBOX = "without a sandbox, git would run the repository's hooks and settings. Use exec"

Words = Annotated[str, Field(min_length=1, max_length=30_000)]

toolset = Toolset()


def _provider(context: CallContext) -> ProviderSpec:
    """The one by which the call was decided on."""
    if (provider := context.scope.workplace.provider) is None:
        raise ToolError("The workspace's provider is gone from the bot's file. An owner must put it back.")
    return provider


async def _hosts(context: CallContext, arguments: Arguments) -> list[str]:
    if context.scope.workplace.sandboxed:
        await context.facilities.get(Bubblewrap).look()  # For `_lacks_its_sandbox`, which cannot wait.
    return _provider(context).hosts


def _lacks_its_sandbox(context: CallContext, arguments: Arguments) -> str | None:
    """What a file allows of a sandboxed command, it does not allow of this one."""
    found = context.facilities.get(Bubblewrap)
    if context.scope.workplace.sandboxed and not found.program:
        return "No sandbox can be made here, so it would run with all the rights of the yard's user."
    return None


async def _starts_from(context: CallContext, arguments: Arguments) -> str:
    """So that a yes to a command in a sandbox does not hold for one outside."""
    return "" if context.scope.workplace.sandboxed else "a workspace with no sandbox"


def _why_no_git(scope: Scope) -> str | None:
    if not scope.workplace.repository:
        return "the workspace is not a git repository"
    return None if scope.workplace.sandboxed else _GIT_NEEDS_A_SANDBOX


def _runs(options: ToolOptions) -> ToolOptions:
    longest = LONGEST_COMMAND.total_seconds() + FILLING_S
    return {"contained": True, "outside_content": True, "hosts_of": _hosts, "timeout_s": longest, **options}


@toolset.tool(**_runs({"name": "exec", "asks": _lacks_its_sandbox, "starts_from": _starts_from}))
async def exec_(context: CallContext, command: Words) -> Outcome:
    """Run a shell command in your workspace. Each has a new shell, and what it starts ends with it."""
    shell = await in_thread(lambda: shutil.which("bash", path="/bin:/usr/bin") or "/bin/sh")
    return await _run(context, [shell, "-c", command])


@toolset.tool(**_runs({"withheld": _why_no_git}))
async def git(context: CallContext, args: Words) -> Outcome:
    """Run git in your workspace, with arguments like: commit -am "Fix it"."""
    if _lacks_its_sandbox(context, {}):
        raise ToolError(f"It did not run: {_GIT_NEEDS_A_SANDBOX}.")
    try:
        words = shlex.split(args)
    except ValueError as error:
        raise ToolError(f"`args` cannot be split as a shell would: {error}.") from None
    return await _run(context, ["git", *(words[1:] if words[:1] == ["git"] else words)])


@toolset.tool(permission="read", outside_content=True, timeout_s=FILLING_S)
async def grep(context: CallContext, pattern: Words, path: str = ".", ignore_case: bool = False) -> str:
    """Find the lines that match a regular expression, in the files under a path."""
    files = await WorkspaceFiles.here(context)
    under = await in_thread(lambda: files.existing(path))
    # By a program and under the limits, as a pattern can take for ever.
    runner = Runner(context.facilities, Paths(files.disk.folder.parent), _provider(context))
    offline = replace(runner, provider=runner.provider.model_copy(update={"hosts": []}))
    flags = f"-rnHIs{'P' if sys.platform == 'linux' else 'E'}{'i' if ignore_case else ''}"
    clutter = (f"--exclude-dir={name.lstrip('/')}" for name in CLUTTER if f"{name}/" not in f"{under}/")
    options = [flags, "--devices=skip", f"--max-count={MOST_MATCHES + 1}", *clutter]
    argv = ["grep", *options, "-e", pattern, "--", f".{under}".rstrip("/")]
    ran = await offline.run(argv, {"PATH": os.defpath}, may_write=False, measure=False)
    if ran.status is None or ran.output.startswith("grep: "):
        raise ToolError(f"The search failed. {ran.remarks[0] if ran.status is None else ran.output[:300]}")
    lines = [line.removeprefix("./")[:LONGEST_LINE] for line in ran.output.splitlines()]
    if len(lines) > MOST_MATCHES:
        lines[MOST_MATCHES:] = ["[There are more. Narrow the pattern or the path.]"]
    return "\n".join(lines) or "Nothing matches."


async def _run(context: CallContext, argv: list[str]) -> Outcome:
    facilities, setup, provider = context.facilities, context.setup, _provider(context)
    workspace = await workspace_of(facilities, setup, context.conversation)
    bot = bot_of(setup, workspace.bot)
    check_template(setup, bot, workspace.template, context.principal)  # It may have changed since the start.
    folder = await folder_of(facilities, setup, workspace)
    template = bot.workspaces.all_templates.get(workspace.template, TemplateSpec())
    author = {"NAME": context.bot, "EMAIL": f"{context.bot}@botyard.invalid"}
    identity = {f"GIT_{who}_{key}": author[key] for who in ("AUTHOR", "COMMITTER") for key in author}

    runner = Runner(facilities, Paths(folder.parent), provider)
    ran = await runner.run(argv, identity | template.variables, may_write=not workspace.full)

    repository = await in_thread(lambda: is_repository(folder))
    if (repository, ran.full) != (workspace.repository, workspace.full):
        await facilities.store.write(
            lambda tx: tx.workspaces.update(workspace, repository=repository, full=ran.full)
        )
    full = [_too_full(provider)] if ran.full else []
    text = "\n".join([*ran.remarks, *full, ran.output.rstrip()]).rstrip()
    return Outcome(text or "Done, with no output.", is_error=ran.status != 0)


def _too_full(provider: ProviderSpec) -> str:
    limit = provider.limits.disk_mb
    return f"The workspace holds over {limit:,} MB. Nothing can be written until a command deletes some."
