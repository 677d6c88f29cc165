"""`botyard graph`."""

from typing import Annotated, Any

import typer

from botyard.cli.app import HERE, AsJson, Directory, group, print_rows, transact

Id = Annotated[str, typer.Argument(metavar="ID", help="A run's, from the list.")]

app = group("See and cancel the runs of graphs.")


@app.command("list")
def list_(as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List the runs that are under way, and the latest that have ended."""
    from botyard.runtime.graphs.history import listed

    _print(transact(directory, lambda tx, _: listed(tx)), as_json, "No graph has run lately.")


@app.command()
def show(run_id: Id, as_json: AsJson = False, directory: Directory = HERE) -> None:
    """List a run's nodes, with what each gave or why it failed. --json has the results whole."""
    from botyard.runtime.graphs.history import named, visits_in

    _print(transact(directory, lambda tx, _: visits_in(tx, named(tx, run_id))), as_json, "No node ran.")


@app.command()
def cancel(run_id: Id, directory: Directory = HERE) -> None:
    """Stop a run's nodes and questions. Whoever began it is told."""
    from botyard.runtime.graphs import starting

    transact(directory, lambda tx, setup: starting.cancel(tx, setup, run_id))
    print(f"Cancelled {run_id}.")


def _print(rows: list[dict[str, Any]], as_json: bool, when_empty: str) -> None:
    from botyard.runtime.sessions.reporting import in_brief

    brief = [row | {"result": in_brief(row["result"], 120)} for row in rows]
    print_rows(rows if as_json else brief, as_json, when_empty=when_empty)
