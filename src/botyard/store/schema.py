"""Making a database's tables, and bringing them up to date."""

from functools import cache
from pathlib import Path

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.store import records  # noqa: F401  (Importing them declares the tables.)
from botyard.store.columns import metadata

MIGRATIONS = Path(__file__).with_name("migrations")

_VERSION = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


@cache
def formats() -> list[str]:
    """Those that this release can open, its own last."""
    return sorted(script.name.partition("_")[0] for script in MIGRATIONS.glob("versions/[0-9]*.py"))


def format_of(connection: sa.Connection, name: str) -> str | None:
    """None if the tables have yet to be made. Raises for a format that this release does not know."""
    if not sa.inspect(connection).has_table(_VERSION.name):
        return None
    found: str = connection.scalar(sa.select(_VERSION)) or ""
    if found in formats():
        return found
    if len(found) == len(formats()[-1]) and found.isdigit():
        raise BotyardError(
            f"{name} was written by a newer Botyard, in format {found}, and is left as it is. "
            "Upgrade Botyard to open it."
        )
    raise BotyardError(f"{name} is another program's database, and is left as it is.")


def upgrade(connection: sa.Connection, name: str, to: str | None = None) -> None:
    """To this release's format, unless another is given. The caller must hold the database's write lock."""
    found, wanted = format_of(connection, name), to or formats()[-1]
    if found is None and wanted == formats()[-1]:
        # Made from the records, which spares a first start Alembic's time and memory.
        metadata.create_all(connection, checkfirst=False)
        _VERSION.create(connection)
        connection.execute(_VERSION.insert().values(version_num=wanted))
    elif found != wanted:
        # Imported here because most starts have nothing to migrate.
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, wanted)


def drop(connection: sa.Connection) -> None:
    """Only the yard's own tables."""
    metadata.drop_all(connection)
    _VERSION.drop(connection)
