"""Making a database's tables, and bringing them up to date."""

from pathlib import Path

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.store import records  # noqa: F401  (Importing them declares the tables.)
from botyard.store.columns import metadata

MIGRATIONS = Path(__file__).with_name("migrations")

_VERSION = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


def upgrade(connection: sa.Connection, name: str) -> None:
    """The caller must hold the database's write lock."""
    revisions = sorted(script.name.partition("_")[0] for script in MIGRATIONS.glob("versions/[0-9]*.py"))
    if not sa.inspect(connection).has_table(_VERSION.name):
        # Made from the records, which spares a first start Alembic's time and memory.
        metadata.create_all(connection, checkfirst=False)
        _VERSION.create(connection)
        connection.execute(_VERSION.insert().values(version_num=revisions[-1]))
        return
    current = connection.scalar(sa.select(_VERSION))
    if current == revisions[-1]:
        return
    if current not in revisions:
        raise BotyardError(f"{name} was written by a newer Botyard. Upgrade Botyard to open it.")

    # Imported here because most starts have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
