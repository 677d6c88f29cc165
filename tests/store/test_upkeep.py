"""`botyard db`."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from typer.testing import CliRunner

from botyard import BotyardError
from botyard.cli import app
from botyard.runtime import pending
from botyard.store import database_at, schema, transfer, upkeep
from botyard.store.columns import metadata
from botyard.store.databases import Sqlite
from botyard.store.records import Lease
from botyard.testing.script import Call
from botyard.testing.server import reserved_port
from harness import OTHER, OWNER, WHOAMI, Harness

BOT = "toolsets: [system, bot, kit]\ncatalog: {kit: {python: kit.py}}"
FILES = {"kit.py": WHOAMI}
FIRST_RELEASE = Path(__file__).with_name("releases") / "0001.sql"
HEAD = schema.formats()[-1]


@pytest.fixture
def botyard(tmp_path, monkeypatch):
    """Returns what the command printed, or raises its error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BOTYARD_DIR", str(tmp_path))

    def run(*words, **options):
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **options).output

    return run


@pytest.fixture
def database(tmp_path, database_url):
    (tmp_path / "bot.yaml").write_text(f"instructions: Help.\nyard: {{database: '{database_url}'}}")
    opened = database_at(database_url, tmp_path)
    opened.open().dispose()
    return opened


@pytest.fixture
def old_file(tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "old 100%?.db")) as made:
        made.executescript(FIRST_RELEASE.read_text())
    return file


def contents(database):
    with database.snapshot() as connection:
        names = sorted(sa.inspect(connection).get_table_names())
        return {name: connection.exec_driver_sql(f"SELECT * FROM {name} ORDER BY 1").all() for name in names}


def execute(database, statement):
    with database.alone() as connection:
        connection.exec_driver_sql(statement)


async def test_a_live_yard_is_backed_up_and_carries_on_from_there(tmp_path, database_url, botyard):
    async with Harness(tmp_path, BOT, FILES) as bot:
        bot.model.queue(Call("bot__schedule", action="create", text="Tea time", every="1h"))
        await bot.say("remind me", by=OWNER)
        bot.model.queue(Call("kit__poke"))
        await bot.say("poke")
        lease = Lease(id="job", node="gone", host="", epoch=1, expires_at=bot.clock.now())
        await bot.yard.store.write(lambda tx: tx.leases.add(lease))
        told = await asyncio.to_thread(botyard, "db", "backup", "yard.backup")
        assert ("Not in it" in told, (tmp_path / "yard.backup").stat().st_mode & 0o777) == (True, 0o600)
        await bot.say("after the backup", by=OTHER)
        for words in (("restore", "yard.backup", "--replace"), ("copy", "sqlite:///other.db")):
            with pytest.raises(BotyardError, match="is in use"):
                await asyncio.to_thread(botyard, "db", *words)
        cursor = await bot.read(lambda tx: tx.events.last().id)
        await bot.stop()

        with pytest.raises(BotyardError, match="holds data"):
            botyard("db", "restore", "yard.backup")
        kept = botyard("db", "restore", "yard.backup", "--replace").partition("before is in ")[2]
        assert "after the backup" in str(contents(Sqlite(Path(kept.partition(".\n")[0])))["inputs"])

        restored = contents(database_at(database_url, tmp_path))
        assert (restored["leases"], "after the backup" in str(restored)) == ([], False)
        await bot.start()
        (request,) = await bot.read(pending.awaiting)
        await bot.say(f"/approve {request.id}", by=OWNER)
        assert bot.results[0].text == "mem:mia member"
        assert await bot.advance(3600) == ["Tea time"]
        assert (await bot.read(lambda tx: tx.events.after(restored["events"][-1].id)))[0].id > cursor
    assert [file.name for file in tmp_path.glob("*yard.backup*")] == ["yard.backup"]


async def test_a_turn_that_was_cut_short_is_finished_on_postgresql(tmp_path, postgres, botyard):
    url = postgres.new_database()
    async with Harness(tmp_path, "", {}) as bot:
        await bot.say("hello")
        await bot.stop()
        source = database_at(bot.database_url, tmp_path)
        execute(source, "UPDATE inputs SET state = 'active'")
        execute(source, "DELETE FROM entries WHERE id = 2")
        before = source.file.read_bytes()
        told = botyard("db", "copy", url.replace("@", ":open-sesame@"))
        assert ("Copied" in told, "sesame" in told, source.file.read_bytes() == before) == (True, False, True)

        bot.database_url = url
        bot.configure("")
        bot.model.queue("Finished there.")
        await bot.start()
        await bot.settle()
        assert bot.texts()[-1] == "Finished there."
        assert [each.id for each in await bot.read(lambda tx: tx.entries.find())] == [1, 3]


def test_a_yard_whose_files_need_a_stored_credential_is_restored(tmp_path, botyard):
    (tmp_path / "bot.yaml").write_text("instructions: Help.")
    botyard("credential", "set", "HOOK", input="a secret that is long enough")
    (tmp_path / "bot.yaml").write_text(
        "instructions: Help.\ntriggers: [{id: hook, webhook: {secret: '${HOOK}'}, text: Hi}]"
    )
    checked = botyard("check")
    (tmp_path / "backups").mkdir()
    botyard("db", "backup", "backups")
    (tmp_path / ".botyard/botyard.db").unlink()
    botyard("db", "restore", *(tmp_path / "backups").iterdir())
    assert botyard("check") == checked
    assert "HOOK" in botyard("credential", "list")


def test_a_backup_overwrites_only_when_told_and_appears_whole(tmp_path, database, botyard, monkeypatch):
    (file := tmp_path / "saved").write_text("an earlier one")
    with pytest.raises(BotyardError, match="exists"):
        botyard("db", "backup", file)
    with monkeypatch.context() as patched, pytest.raises(BotyardError, match="disk is full"):
        patched.setattr(transfer, "_copy_table", lambda *_: fail(OSError("The disk is full")))
        botyard("db", "backup", file, "--overwrite")
    assert [each.read_text() for each in tmp_path.glob("*saved*")] == ["an earlier one"]
    botyard("db", "backup", file, "--overwrite")
    assert contents(Sqlite(file))["alembic_version"] == [(HEAD,)]


def fail(error):
    raise error


def test_an_older_format_is_backed_up_as_it_is_and_upgraded_whole(
    tmp_path, database, old_file, botyard, monkeypatch
):
    with Sqlite(old_file).snapshot() as source, database.alone() as target:
        transfer.transfer(transfer.Side(Sqlite(old_file), source), transfer.Side(database, target))
    before = contents(database)
    assert "in format 0001" in botyard("db", "backup", "saved")
    assert contents(Sqlite(tmp_path / "saved")) == contents(Sqlite(old_file))

    execute(database, "CREATE TABLE workspaces (id text)")  # Which the third migration will stumble on.
    with pytest.raises(BotyardError, match="Nothing was changed"):
        botyard("db", "upgrade")
    execute(database, "DROP TABLE workspaces")
    assert contents(database) == before

    assert f"from format 0001 to {HEAD}" in botyard("db", "upgrade")
    assert "already" in botyard("db", "upgrade")
    with database.snapshot() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_restore_changes_all_or_nothing_and_never_its_file(database, old_file, botyard, monkeypatch):
    monkeypatch.setattr(transfer, "ROWS_AT_ONCE", 2)
    with closing(sqlite3.connect(old_file)) as raw, raw:
        raw.execute("UPDATE inputs SET text = CAST(x'610062' AS text) WHERE id = 1")
    written = old_file.read_bytes()
    assert "upgraded from format 0001" in botyard("db", "restore", old_file)
    before = contents(database)
    assert (old_file.read_bytes(), before["inputs"][0].text) == (written, "ab")

    with closing(sqlite3.connect(old_file)) as raw, raw:
        raw.execute("DELETE FROM calls")
        raw.execute("UPDATE waits SET created_at = 'soon'")
    with pytest.raises(BotyardError, match="A row of waits"):
        botyard("db", "restore", old_file, "--replace")
    assert contents(database) == before


def test_a_damaged_database_is_set_aside(tmp_path, old_file):
    (file := tmp_path / "yard.db").write_bytes(damaged := old_file.read_bytes()[:9000])
    with pytest.raises(BotyardError, match=r"yard\.db is damaged"):
        upkeep.restore(old_file, Sqlite(file))
    shutil.copy(old_file, lacking := tmp_path / "lacking.db")
    execute(Sqlite(lacking), "DROP TABLE waits")
    with pytest.raises(BotyardError, match="no table waits"):
        upkeep.restore(lacking, Sqlite(file), replacing=True)
    assert file.read_bytes() == damaged
    assert upkeep.restore(old_file, Sqlite(file), replacing=True).kept.read_bytes() == damaged
    assert contents(Sqlite(file))["inputs"]


def test_mistakes_are_named(tmp_path, old_file, botyard):
    def refused(*words):
        with pytest.raises(BotyardError) as raised:
            botyard("db", *words)
        return str(raised.value)

    assert "There is no bot.yaml" in refused("backup", "saved")
    (tmp_path / "bot.yaml").write_text("yard: {database: '${NO_SUCH_URL}'}")
    assert "NO_SUCH_URL" in refused("restore", old_file)
    (tmp_path / "bot.yaml").write_text("instructions: Help.")
    assert "There is no database file" in refused("backup", "saved")
    (tmp_path / "empty").touch()
    (tmp_path / "cut").write_bytes(old_file.read_bytes()[:9000])
    assert "There is no database file" in refused("restore", "missing")
    assert "not a database" in refused("restore", "bot.yaml")
    assert "holds no Botyard database" in refused("restore", "empty")
    assert "malformed" in refused("restore", "cut")
    assert not (tmp_path / ".botyard").exists()

    botyard("db", "restore", old_file)
    assert "the database itself" in refused("backup", ".botyard/botyard.db", "--overwrite")
    assert "own database" in refused("restore", ".botyard/botyard.db", "--replace")
    assert "own database" in refused("copy", "sqlite:///.botyard/botyard.db", "--replace")
    assert "There is no folder" in refused("backup", "nowhere/")


def test_a_password_is_not_shown_when_the_server_refuses(tmp_path, postgres, old_file):
    absent = database_at(postgres.blank.replace("@", ":open-sesame@") + "_absent", tmp_path)
    with pytest.raises(BotyardError, match="does not exist") as raised:
        upkeep.copy(Sqlite(old_file), absent)
    assert "sesame" not in str(raised.value)


def test_every_command_leaves_a_newer_database_as_it_is(tmp_path, database, old_file, botyard):
    execute(database, "ALTER TABLE resources RENAME COLUMN edits TO changed_by_a_later_release")
    execute(database, "UPDATE alembic_version SET version_num = '9999'")
    if isinstance(database, Sqlite):
        with closing(sqlite3.connect(database.file)) as raw:
            raw.execute("PRAGMA journal_mode=DELETE")  # As a backup has it. Opening would change that.

    def state():
        return database.file.read_bytes() if isinstance(database, Sqlite) else contents(database)

    before = state()
    commands = ["run", "check", "usage", "chat -m hello", "forget local -y", "credential list", "db upgrade"]
    commands += ["db backup saved", "db copy sqlite:///other.db"]
    for words in [*map(str.split, commands), ["db", "restore", old_file, "--replace"]]:
        with pytest.raises(BotyardError, match="written by a newer Botyard, in format 9999"):
            botyard(*words)
    assert state() == before


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_in_utf8_is_refused(tmp_path, postgres, old_file, botyard, encoding):
    url = postgres.new_database(like="template0", encoding=encoding)
    (tmp_path / "bot.yaml").write_text(f"instructions: Help.\nyard: {{database: '{url}'}}")
    for words in (["check"], ["pending"], ["db", "restore", old_file]):
        with pytest.raises(BotyardError, match=f"has the encoding {encoding}.*createdb"):
            botyard(*words)


@pytest.mark.parametrize("written", ["'${NO_SUCH_URL:-}'", "null"])
def test_an_empty_setting_means_the_database_that_the_yard_uses(tmp_path, botyard, written):
    (tmp_path / "bot.yaml").write_text(f"instructions: Help.\nyard: {{database: {written}}}")
    botyard("pending")
    assert ".botyard/botyard.db to yard.backup" in botyard("db", "backup", "yard.backup")


def test_the_files_are_checked_while_postgresql_cannot_be_reached(tmp_path, botyard):
    with reserved_port() as port:
        settings = f"yard: {{database: 'postgresql://botyard@127.0.0.1:{port}/yard'}}"
        for more, expected in (("", "is ready"), ("toolsets: [wbe]", "unknown toolset 'wbe'")):
            (tmp_path / "bot.yaml").write_text(f"instructions: Help.\n{settings}\n{more}")
            told = botyard("check")
            assert "warning: Only the files are checked" in told and expected in told
