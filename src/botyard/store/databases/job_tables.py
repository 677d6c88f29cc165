"""Procrastinate's tables.

They have a schema to themselves, so another application's Procrastinate in the same database takes none
of our jobs. They hold nothing that the inbox does not, so a copy or a backup can leave them out.
"""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from botyard.common.errors import BotyardError
from botyard.common.extras import MissingExtra
from botyard.store.jobs import ALIVE

_SCHEMA = "quote_ident('botyard_jobs_' || current_schema())"
FIND_THEM = f"SELECT set_config('search_path', current_setting('search_path') || ', ' || {_SCHEMA}, false)"
"""For each new connection. Procrastinate's SQL names no schema."""

_OUR_ADDITIONS = """
    ALTER TABLE procrastinate_workers
        ADD node text NOT NULL DEFAULT '', ADD serves bool NOT NULL DEFAULT false,
        ADD leads_since timestamptz;
    -- Without it, finding a job takes seconds once thousands are waiting for their locks.
    CREATE INDEX botyard_jobs_by_lock ON procrastinate_jobs (lock, id) WHERE status IN ('todo', 'doing');
    CREATE TABLE botyard_keepers (lock text PRIMARY KEY, node text NOT NULL, since timestamptz NOT NULL);
    CREATE TABLE botyard_job_version AS SELECT ''::text AS migration;
"""
_TABLES = [
    "procrastinate_jobs",
    "procrastinate_workers",
    "procrastinate_events",
    "botyard_keepers",
    "botyard_job_version",
]


def have_workers(connection: sa.Connection) -> bool:
    connection.exec_driver_sql(FIND_THEM)
    are_there = connection.exec_driver_sql(
        f"SELECT to_regclass({_SCHEMA} || '.procrastinate_workers')"
    ).scalar()
    return bool(are_there and connection.exec_driver_sql(ALIVE).first())


def empty(connection: sa.Connection) -> None:
    schema = connection.exec_driver_sql(f"SELECT {_SCHEMA}").scalar_one()
    connection.exec_driver_sql(f"DELETE FROM {schema}.procrastinate_jobs")


def upgrade(connection: sa.Connection, name: str) -> None:
    """Make them, or apply the migrations of a later Procrastinate. The caller must hold the write lock."""
    try:
        from procrastinate.schema import SchemaManager
    except ImportError:
        raise MissingExtra("postgres") from None

    migrations = sorted(Path(SchemaManager.get_migrations_path()).glob("*.sql"))
    cursor: Any = connection.connection.cursor()
    schema, path = connection.exec_driver_sql(f"SELECT {_SCHEMA}, current_setting('search_path')").one()
    set_path = "SELECT set_config('search_path', %s, true)"
    cursor.execute(set_path, [schema])
    is_whole = cursor.execute(
        "SELECT bool_and(to_regclass(t) IS NOT NULL) FROM unnest(%s::text[]) t", [_TABLES]
    )
    applied = (
        is_whole.fetchone()[0] and cursor.execute("SELECT migration FROM botyard_job_version").fetchone()
    )
    if not applied:
        scripts = [f"DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}"]
        scripts += [SchemaManager.get_schema(), _OUR_ADDITIONS]
    elif applied[0] > migrations[-1].name:
        raise BotyardError(f"{name} is used with a newer Procrastinate. Upgrade that package to open it.")
    else:
        scripts = [each.read_text(encoding="utf-8") for each in migrations if each.name > applied[0]]
    for script in scripts:
        connection.exec_driver_sql(script.replace("%", "%%"))
    if scripts:
        cursor.execute("UPDATE botyard_job_version SET migration = %s", [migrations[-1].name])
    cursor.execute(set_path, [path])
