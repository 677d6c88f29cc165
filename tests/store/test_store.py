import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from botyard import BotyardError
from botyard.store import Store, StoreError
from botyard.store.columns import metadata
from botyard.store.databases import Sqlite, database_at
from botyard.store.line import Unreachable
from botyard.store.records import Checkpoint
from botyard.testing.clock import ManualClock
from botyard.testing.server import until


@pytest.fixture
async def store(tmp_path, database_url):
    opened = Store(database_at(database_url, tmp_path), ManualClock())
    yield opened
    await opened.close()


def save(key, *, then_fail=False):
    def change(tx):
        tx.checkpoints.add(Checkpoint(bot="b", channel="c", key=key, value=""))
        tx.emit(key)
        if then_fail:
            raise ValueError(key)

    return change


def test_the_migrations_add_up_to_the_records(tmp_path):
    with closing(sqlite3.connect(tmp_path / "yard.db")) as first_release:
        first_release.executescript((Path(__file__).parent / "releases/0001.sql").read_text())
    engine = Sqlite(tmp_path / "yard.db").open()
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
    engine.dispose()


def test_a_database_from_a_newer_release_is_refused(tmp_path):
    Sqlite(tmp_path / "yard.db").open().dispose()
    with closing(sqlite3.connect(tmp_path / "yard.db", isolation_level=None)) as raw:
        raw.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(BotyardError, match="written by a newer Botyard"):
        Sqlite(tmp_path / "yard.db").open()


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "yard.db").write_text("notes " * 100)
    with pytest.raises(BotyardError, match=r"yard\.db: file is not a database"):
        Sqlite(tmp_path / "yard.db").open()
    assert (tmp_path / "yard.db").read_text() == "notes " * 100


async def test_a_long_queue_is_committed_in_parts_and_an_urgent_write_passes_it(store, monkeypatch):
    monkeypatch.setattr("botyard.store.store.LONGEST_BATCH_S", 0)
    queued = [asyncio.create_task(store.write(save(key))) for key in "abc"]
    await queued[0]
    await store.write(save("urgent"), urgent=True)
    await asyncio.gather(*queued)
    keys = [row.key for row in await store.read(lambda tx: tx.checkpoints.find())]
    assert keys[-1] == "c"
    assert [key for key in keys if key != "urgent"] == ["a", "b", "c"]


async def test_a_failed_write_leaves_nothing_and_spares_those_committed_with_it(store):
    heard = []
    with store.subscribed(lambda event: heard.append(event.kind)):
        changes = [save(str(number), then_fail=number % 2 == 1) for number in range(20)]
        await asyncio.gather(*map(store.write, changes), return_exceptions=True)
    even = [str(number) for number in range(0, 20, 2)]
    assert [row.key for row in await store.read(lambda tx: tx.checkpoints.find())] == even
    assert heard == even


async def test_another_connections_events_are_heard_once(store):
    other, heard = Store(store.database, ManualClock()), []
    with store.subscribed(lambda event: heard.append(event.kind)):
        await store.write(save("mine"))
        await other.write(save("theirs"))
        await until(lambda: "theirs" in heard)
    await other.close()
    assert heard == ["mine", "theirs"]


async def test_a_tuple_matches_any_of_its_values_and_an_empty_one_nothing(store):
    for key in "abc":
        await store.write(save(key))
    await store.write(lambda tx: tx.checkpoints.delete(key=()))
    assert await store.read(
        lambda tx: [tx.checkpoints.count(key=keys) for keys in ((), ("a", "c"), "b")]
    ) == [0, 2, 1]


async def test_a_write_waits_for_another_process_while_reads_go_on(store):
    with store.database.writer(store.database.open()) as other:
        await store.database.begin_writing(other, None)
        writing = asyncio.create_task(store.write(save("late")))
        await asyncio.sleep(0.02)
        assert (await store.read(lambda tx: tx.checkpoints.count()), writing.done()) == (0, False)
    await writing
    assert await store.read(lambda tx: tx.checkpoints.count()) == 1


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_a_full_disk_fails_the_write_and_the_store_recovers(store):
    def fill(tx):
        tx._connection.exec_driver_sql("PRAGMA max_page_count = 1")
        save("x" * 1_000_000)(tx)

    with pytest.raises(StoreError, match="could not be written"):
        await store.write(fill)
    await store.write(save("small"))
    assert [row.key for row in await store.read(lambda tx: tx.checkpoints.find())] == ["small"]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
async def test_while_postgres_is_away_reads_and_writes_wait_for_it(store, postgres):
    await store.write(save("before"))
    postgres.stop()
    try:
        count = lambda tx: tx.checkpoints.count(key="before")  # noqa: E731
        waiting = asyncio.gather(store.write(save("during")), store.read(count), store.scan(count))
        await until(lambda: not store.is_reachable)
        assert not waiting.done()
    finally:
        postgres.start()
    assert await waiting == [None, 1, 1]
    assert await store.read(lambda tx: tx.checkpoints.count()) == 2


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
async def test_a_write_that_is_cut_off_fails_whole_and_the_next_one_works(store):
    def cut_off(tx):
        save("lost")(tx)
        tx._connection.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")

    outcomes = await asyncio.gather(store.write(save("beside")), store.write(cut_off), return_exceptions=True)
    assert [type(each) for each in outcomes] == [Unreachable, Unreachable]
    await store.write(save("after"))
    assert [row.key for row in await store.read(lambda tx: tx.checkpoints.find())] == ["after"]
