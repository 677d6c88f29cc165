"""`botyard db`. It reads only `yard.database` from the files, which may need what a restore brings back."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from botyard.cli.app import HERE, Directory, group

if TYPE_CHECKING:
    from botyard.store import Database
    from botyard.store.upkeep import Moved

app = group("Back up, restore, upgrade or move the database.")

Replace = Annotated[bool, typer.Option("--replace", help="Even if it holds data, which is backed up first.")]


@app.command()
def backup(
    name: Annotated[str, typer.Argument(metavar="FILE", help="Or a folder, for a file named by the time.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Even if the file exists.")] = False,
    directory: Directory = HERE,
) -> None:
    """Save the database in one file. The yard may be running."""
    from botyard.store import upkeep

    database, file = _database_of(directory), Path(name)
    if file.is_dir() or name.endswith("/"):
        file /= f"botyard-{datetime.now(UTC):%Y%m%d-%H%M%S}.db"
    moved = upkeep.backup(database, file, overwrite=overwrite)
    print(f"Backed up {moved.rows:,} rows of {database} to {file}, in format {moved.format}.")
    print(f"Not in it: the bot files and .env, workspaces, the copies for /undo, and {_key_of(database)}.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup, or a yard's SQLite file.")],
    replace: Replace = False,
    directory: Directory = HERE,
) -> None:
    """Put a backup into the database. Stop the yard first."""
    from botyard.store import upkeep

    database = _database_of(directory)
    moved = upkeep.restore(file, database, replacing=replace)
    print(f"Restored {moved.rows:,} rows from {file} to {database}.")
    _tell_the_rest(moved)
    print(f"Stored credentials and logins need what they were saved with: {_key_of(database)}.")


@app.command()
def copy(
    url: Annotated[str, typer.Argument(metavar="URL", help="Like postgresql://USER@HOST/NAME.")],
    replace: Replace = False,
    directory: Directory = HERE,
) -> None:
    """Copy the database into another, as from SQLite to PostgreSQL. Stop the yard first."""
    from botyard.store import database_at, upkeep

    database, target = _database_of(directory), database_at(url, directory.resolve())
    moved = upkeep.copy(database, target, replacing=replace)
    print(f"Copied {moved.rows:,} rows from {database}, which is unchanged, to {target}.")
    _tell_the_rest(moved)
    if database.state_folder != target.state_folder:
        print(f"Move the key file and workspaces from {database.state_folder} to {target.state_folder}.")
    print("To use the copy, set yard.database to its URL.")


@app.command()
def upgrade(directory: Directory = HERE) -> None:
    """Bring the database to this release's format. Stop the yard first."""
    from botyard.store import upkeep

    database = _database_of(directory)
    before, after = upkeep.upgrade(database)
    if before == after:
        print(f"{database} is in format {after} already.")
    else:
        print(f"Upgraded {database} from format {before} to {after}.")


def _database_of(directory: Path) -> "Database":
    from botyard.definitions.loader import certain_database_url
    from botyard.store import database_at

    root = directory.resolve()
    return database_at(certain_database_url(root, os.environ), root)


def _key_of(database: "Database") -> str:
    from botyard.store.sealing import KEY_FILE, VARIABLE

    return f"the key ({VARIABLE}, or {database.state_folder / KEY_FILE})"


def _tell_the_rest(moved: "Moved") -> None:
    from botyard.store.schema import formats

    if moved.format != formats()[-1]:
        print(f"They were upgraded from format {moved.format} to {formats()[-1]}.")
    if moved.kept:
        print(f"What was there before is in {moved.kept}.")
