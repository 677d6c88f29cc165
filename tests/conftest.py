import gc
import logging
import os
import shutil
from contextlib import AsyncExitStack, suppress
from unittest.mock import patch

import pytest
from hypothesis import settings

from botyard.common.logs import without_secrets
from botyard.store.databases import Sqlite, database_at
from botyard.testing.postgres import PostgresServer, programs
from harness import Harness

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_REACHES_OUT = ("_PROXY", "_API_KEY", "_BASE_URL", "_BOT_TOKEN", "_APP_TOKEN", "OLLAMA_HOST", "BOTYARD_DIR")


def pytest_configure():
    gc.set_threshold(20_000)


def pytest_collection_finish():
    """As in `botyard run`: walking the SDKs' classes again and again took a seventh of the time."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI a skipped test fails, since it means that something was not installed."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def no_real_services(monkeypatch):
    """Keep the developer's keys and proxies from the SDKs and from the processes that tests start."""
    for name in list(os.environ):
        if name.upper().endswith(_REACHES_OUT):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_earlier_secrets(monkeypatch):
    """They are known to the whole process, and a preview holds back whatever could begin one."""
    monkeypatch.setattr("botyard.common.secrets._known", ())


@pytest.fixture(autouse=True)
def no_leftover_logging():
    """A command that is run in this process points the log at a stream which ends with its test."""
    yield
    for handler in [each for each in logging.root.handlers if without_secrets in each.filters]:
        logging.root.removeHandler(handler)
        handler.close()
    logging.getLogger("botyard").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


@pytest.fixture(autouse=True, scope="session")
def tables_made_once(tmp_path_factory):
    """A new database is a copy of a blank one, since making the tables takes much of a test."""
    blank = tmp_path_factory.mktemp("blank") / "botyard.db"
    really_open = Sqlite.open
    Sqlite(blank).open().dispose()

    def open_a_copy(database):
        file = database.file
        with suppress(OSError):  # Then opening it gives the real error.
            if not file.exists():
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                shutil.copy(blank, file)
        return really_open(database)

    with patch.object(Sqlite, "open", open_a_copy):
        yield


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """A server for this worker. `blank` is the URL of a database with only the tables."""
    if programs() is None:
        pytest.skip("PostgreSQL's server is not installed")
    with PostgresServer(durable=False) as server:
        server.blank = server.new_database()
        database_at(server.blank, tmp_path_factory.mktemp("blank")).open().dispose()
        yield server


@pytest.fixture
def postgres_url(postgres):
    url = postgres.new_database(like=postgres.blank)
    yield url
    postgres.drop(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, monkeypatch):
    """Runs a test on each database, which a `Harness` then uses."""
    url = Harness.database_url if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    monkeypatch.setattr(Harness, "database_url", url)
    return url


@pytest.fixture
async def serve(tmp_path):
    """Serve a yard made of the given bot.yaml and other files, on the in-memory channel."""
    async with AsyncExitStack() as stack:

        async def start(bot_yaml="", files=None):
            return await stack.enter_async_context(Harness(tmp_path, bot_yaml, files or {}))

        yield start
