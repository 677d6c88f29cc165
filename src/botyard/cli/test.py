"""`botyard test`."""

from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, Directory, printable
from botyard.common.errors import BotyardError

if TYPE_CHECKING:
    from botyard.testing.scenarios import ModelMode, Result


def test(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[PATH]", help="A scenario file, a bot file or a folder. Default: the yard."),
    ] = None,
    named: Annotated[
        str, typer.Option("-k", metavar="TEXT", help="Only those with this in their name.")
    ] = "",
    channel: Annotated[
        str | None, typer.Option(metavar="NAME", help="Go through this real adapter and its fake.")
    ] = None,
    record: Annotated[
        bool, typer.Option("--record", help="Save the live model's replies for scenarios that script none.")
    ] = False,
    live: Annotated[bool, typer.Option("--live", help="Ask the live model in every scenario.")] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    verbose: Annotated[bool, typer.Option("-v", help="Show the conversations that pass as well.")] = False,
    directory: Directory = HERE,
) -> None:
    """Run the scenarios in *.test.yaml files, with no keys or network."""
    if record and live:
        raise typer.BadParameter("choose one of --record and --live")
    import asyncio

    from botyard.testing import scenarios

    if junit:
        with suppress(OSError):  # A run that stops at a mistake must not leave an earlier run's passes.
            junit.write_bytes(scenarios.junit([]))
    model: ModelMode = "record" if record else "live" if live else "offline"
    results: list[Result] = []
    for scenario in scenarios.load_scenarios(directory / (path or ""), named=named):
        if not results or results[-1].scenario.file != scenario.file:
            typer.secho(scenario.file_name, bold=True)
        results.append(asyncio.run(scenarios.run_scenario(scenario, channel=channel, model=model)))
        _show(results[-1], verbose)

    failed = sum(not result.passed for result in results)
    seconds = sum(result.seconds for result in results)
    print(f"\n{len(results) - failed} passed, {failed} failed in {seconds:.1f} s")
    if junit:
        try:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_bytes(scenarios.junit(results))
        except OSError as error:
            raise BotyardError(f"Cannot write {junit}: {error.strerror}.") from None
    raise typer.Exit(1 if failed else 0)


def _show(result: "Result", verbose: bool) -> None:
    mark = typer.style("pass", fg="green") if result.passed else typer.style("FAIL", fg="red", bold=True)
    typer.echo(f"  {mark}  {printable(result.scenario.name)}")
    if verbose or not result.passed:
        typer.echo(f"\n{indent(printable(result.report()), ' ' * 8)}\n")
