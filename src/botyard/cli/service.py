"""`botyard tool`, `botyard serve` and `botyard events`."""

import json
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer
from typer.core import TyperCommand

from botyard.cli.app import HERE, AsJson, Directory, group, in_yard
from botyard.common.errors import BotyardError

if TYPE_CHECKING:
    from botyard.service.tools import ToolService
    from botyard.yard import Yard

Principal = Annotated[
    str, typer.Option("--principal", metavar="P", help="Who is acting: local, telegram:42 or api:ci.")
]
Bot = Annotated[str | None, typer.Option("--bot", metavar="BOT", help="Default: the bot in bot.yaml.")]
Manager = Annotated[
    bool, typer.Option("--manager", help="Add the manager tools. For an owner, and a process that you trust.")
]
Expose = Annotated[
    list[str] | None,
    typer.Option(
        "--expose", metavar="NAMES", help="Only these toolsets and tools. Repeat it, or use commas."
    ),
]

tool_app = group("List and call tools as a principal, with JSON in and out.")
events_app = group("Follow what changes, as JSON lines.")


class _ForScripts(TyperCommand):
    """A mistake in the options is an error like any other. The parser's own words would quote a value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            from botyard.service.errors import ServiceError

            if wrong := getattr(error, "param", None):
                why = f"{wrong.get_error_hint()} is missing or not valid."
            else:
                why = "The command has a stray argument, or an option that is unknown or lacks its value."
            advice = f"See `{ctx.command_path} --help`."
            _print(ServiceError("invalid_arguments", f"{why} {advice}", wrong and wrong.name).as_json())
            raise typer.Exit(1) from None


@tool_app.command("list", cls=_ForScripts)
def list_tools(
    principal: Principal,
    bot: Bot = None,
    manager: Manager = False,
    expose: Expose = None,
    as_json: AsJson = True,
    directory: Directory = HERE,
) -> None:
    """Print the tools that a principal may call, as a JSON array."""
    from botyard.service.tools import describe

    async def work(yard: "Yard") -> None:
        tools = await _service(yard, principal, bot, manager, expose).list()
        _print([describe(tool) for tool in tools], indent=2)

    _run(directory, work)


@tool_app.command(cls=_ForScripts)
def call(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A tool's id or bare name.")],
    principal: Principal,
    args: Annotated[str, typer.Option("--args", metavar="JSON", help="An object, or - for stdin.")] = "{}",
    bot: Bot = None,
    manager: Manager = False,
    expose: Expose = None,
    as_json: AsJson = True,
    directory: Directory = HERE,
) -> None:
    """Call a tool, and print {"result": …} or {"error": …}.

    Give its arguments as one quoted object: --args '{"key": "value"}'
    """
    arguments = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape") if args == "-" else args

    async def work(yard: "Yard") -> None:
        result = await _service(yard, principal, bot, manager, expose).call(name, arguments)
        _print({"result": result.value})

    _run(directory, work)


def serve(
    principal: Principal,
    bot: Bot = None,
    manager: Manager = False,
    expose: Expose = None,
    directory: Directory = HERE,
) -> None:
    """Serve a principal's tools to an MCP client, over stdio."""
    import signal

    from botyard.common.extras import import_extra

    async def work(yard: "Yard") -> None:
        service = _service(yard, principal, bot, manager, expose)
        await service.list()  # So that a mistake in the options shows at once.
        await (await import_extra("botyard.service.mcp", "mcp")).serve_stdio(service)

    # The SDK's read of stdin cannot be cancelled. To stop dead is as safe as any crash.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _run(directory, work, errors_to=sys.stderr)


@events_app.command(cls=_ForScripts)
def watch(
    principal: Principal,
    conversation: Annotated[str | None, typer.Option(metavar="C", help="Only this one's events.")] = None,
    after: Annotated[str | None, typer.Option(metavar="CURSOR", help="Catch up from here first.")] = None,
    bot: Bot = None,
    as_json: AsJson = True,
    directory: Directory = HERE,
) -> None:
    """Print a ready line, then a line for each change that a principal may see."""
    import asyncio

    from botyard.cli.pipes import reader_gone
    from botyard.service.access import Access
    from botyard.service.events import EventStream

    async def follow(yard: "Yard") -> None:
        async with aclosing(
            EventStream(Access.to(yard, principal, bot), conversation).follow(after)
        ) as lines:
            async for line in lines:
                _print(line)

    async def work(yard: "Yard") -> None:
        tasks = [asyncio.create_task(follow(yard)), asyncio.create_task(reader_gone(sys.stdout))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()

    try:
        _run(directory, work)
    except KeyboardInterrupt:
        raise typer.Exit from None


def _service(
    yard: "Yard", principal: str, bot: str | None, manager: bool, expose: list[str] | None
) -> "ToolService":
    from botyard.service.access import Access
    from botyard.service.tools import ToolService

    # An empty name stays and is refused, so that an unset variable cannot expose everything.
    names = [name.strip() for each in expose or () for name in each.split(",")]
    return ToolService(Access.to(yard, principal, bot), manager, names)


def _run(directory: Path, work: "Callable[[Yard], Awaitable[None]]", errors_to: TextIO | None = None) -> None:
    from botyard.cli.logs import log_to_stderr
    from botyard.service.errors import as_service_error

    log_to_stderr(verbose=False)
    try:
        in_yard(directory, work)
    except BotyardError as error:
        _print(as_service_error(error).as_json(), file=errors_to)
        raise typer.Exit(1) from None
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.


def _print(value: Any, *, indent: int | None = None, file: TextIO | None = None) -> None:
    print(json.dumps(value, indent=indent), file=file, flush=True)
