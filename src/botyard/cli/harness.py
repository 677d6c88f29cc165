"""`botyard harness`. It works also when the yard does not load, as a harness may be the cause."""

import json
import os
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, print_rows, printable
from botyard.common.words import LOCAL

if TYPE_CHECKING:
    from botyard.resources.harnesses import Harnesses, Proposal

T = TypeVar("T")

app = group("Install bundles of bots, agents, graphs, skills and toolsets from git.")
Name = Annotated[str, typer.Argument(metavar="NAME", help="What this yard calls it.")]
Ref = Annotated[str | None, typer.Option("--ref", metavar="REF", help="A branch, tag or commit.")]
Commit = Annotated[str, typer.Option(metavar="ID", help="Refuse any other commit.", show_default=False)]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="An override.")]
Unset = Annotated[list[str] | None, typer.Option(metavar="KEY", help="Give an override its default.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@app.command("list")
def list_(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the harnesses, with their installed and fetched commits."""
    rows = _with(directory, lambda harnesses: harnesses.list())
    for row in () if as_json else rows:
        row |= {"ref": row["ref"] or "-"} | {key: (row[key] or "-")[:12] for key in ("installed", "fetched")}
    print_rows(rows, as_json, when_empty="There are no harnesses.")


@app.command()
def get(name: Name, as_json: AsJson = False, directory: Directory = HERE) -> None:
    """Show one's overrides, your edits and what it can reach."""
    found = _with(directory, lambda harnesses: harnesses.get(name))
    if as_json:
        print(json.dumps(found, indent=2))
        return
    for key, value in found.items():
        text = (
            "\n".join(f"{part}: {each}" for part, each in value.items()) if isinstance(value, dict) else value
        )
        if text:
            is_block = isinstance(value, dict) or "\n" in text
            print(printable(f"{key}:\n{indent(text, '  ')}" if is_block else f"{key}: {text}"))


@app.command()
def register(
    name: Name,
    url: Annotated[str, typer.Argument(metavar="URL")],
    ref: Ref = None,
    directory: Directory = HERE,
) -> None:
    """Record a git URL and a ref under a name."""
    print(_with(directory, lambda harnesses: harnesses.register(name, _absolute(url), ref)))


@app.command()
def update(
    name: Name,
    url: Annotated[str | None, typer.Option("--url", metavar="URL")] = None,
    ref: Ref = None,
    directory: Directory = HERE,
) -> None:
    """Change the URL or the ref. What is installed stays until a sync."""
    print(_with(directory, lambda harnesses: harnesses.update(name, url and _absolute(url), ref)))


@app.command()
def fetch(name: Name, directory: Directory = HERE) -> None:
    """Resolve the ref to a commit, and show what installing that would do."""

    async def work(harnesses: "Harnesses") -> str:
        return await harnesses.show(name, await harnesses.fetch(name))

    print(_with(directory, work))


@app.command()
def install(
    name: Name,
    url: Annotated[str | None, typer.Argument(metavar="[URL]", help="Register and fetch this first.")] = None,
    ref: Ref = None,
    commit: Commit = "",
    into: Annotated[
        str | None,
        typer.Option(metavar="BOT", help="Whom its shared parts join. Default: the bot in bot.yaml."),
    ] = None,
    set_: Set = None,
    yes: Yes = False,
    directory: Directory = HERE,
) -> None:
    """Show what the fetched commit can reach, and install it."""
    if ref and not url:
        raise typer.BadParameter("--ref goes with a URL. `botyard harness update` changes a registered one")
    overrides = _overrides(set_, None)

    async def propose(harnesses: "Harnesses") -> "Proposal":
        if url:
            await harnesses.register(name, _absolute(url), ref)
            await harnesses.fetch(name)
        return await harnesses.install(name, commit, overrides, into)

    _change(directory, propose, yes)


@app.command()
def sync(
    name: Name,
    fetch_first: Annotated[bool, typer.Option("--fetch", help="Fetch first.")] = False,
    commit: Commit = "",
    set_: Set = None,
    unset: Unset = None,
    yes: Yes = False,
    directory: Directory = HERE,
) -> None:
    """Move what is installed to the fetched commit, keeping your edits."""
    overrides = _overrides(set_, unset)

    async def propose(harnesses: "Harnesses") -> "Proposal":
        if fetch_first:
            await harnesses.fetch(name)
        return await harnesses.sync(name, commit, overrides)

    _change(directory, propose, yes)


@app.command()
def update_overrides(
    name: Name, set_: Set = None, unset: Unset = None, yes: Yes = False, directory: Directory = HERE
) -> None:
    """Change an installed harness's overrides."""
    overrides = _overrides(set_, unset)
    _change(directory, lambda harnesses: harnesses.update_overrides(name, overrides), yes)


@app.command()
def uninstall(
    name: Name,
    discard_edits: Annotated[
        bool, typer.Option("--discard-edits", help="Even if you have edited it.")
    ] = False,
    directory: Directory = HERE,
) -> None:
    """Remove its files and its registration."""
    print(_with(directory, lambda harnesses: harnesses.uninstall(name, discard_edits=discard_edits)))


def _change(directory: Path, propose: "Callable[[Harnesses], Awaitable[Proposal]]", yes: bool) -> None:
    proposal = _with(directory, propose)
    if proposal.needs_consent:
        print(proposal.summary, end="\n\n", flush=True)
        if not yes:
            typer.confirm(f"{proposal.verb.title()} it?", abort=True)
    print(_with(directory, lambda harnesses: harnesses.apply(proposal)))


def _overrides(assignments: list[str] | None, unset: list[str] | None) -> dict[str, str | None]:
    parts = [each.partition("=") for each in assignments or ()]
    if not all(sign for _, sign, _ in parts):
        raise typer.BadParameter("write --set KEY=VALUE, with commas between the items of a list")
    return {**{key: value for key, _, value in parts}, **dict.fromkeys(unset or ())}


def _absolute(url: str) -> str:
    """A folder is typed from where the shell is, and would be read from the yard's."""
    return str(Path(url).resolve()) if url and os.path.isdir(url) else url  # noqa: PTH112


def _with(directory: Path, work: "Callable[[Harnesses], Awaitable[T]]") -> T:
    import asyncio

    from botyard.common.clock import Clock
    from botyard.definitions import DefinitionError
    from botyard.resources import Resources
    from botyard.store import Store
    from botyard.yard.files import Files

    async def opened(files: Files) -> T:
        if files.database is None:
            raise DefinitionError(files.load().errors)
        store = Store(files.database, Clock())
        try:
            return await work(Resources(files).harnesses(store, LOCAL))
        finally:
            await store.close()

    with closing(Files(directory.resolve(), os.environ)) as files:
        return asyncio.run(opened(files))
