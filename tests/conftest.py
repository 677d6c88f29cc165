import os
import shutil
from contextlib import AsyncExitStack, suppress
from unittest.mock import patch

import pytest
from hypothesis import settings

from botyard.store.database import open_database
from harness import Harness

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_REACHES_OUT = ("_PROXY", "_API_KEY", "_BASE_URL", "_BOT_TOKEN", "_APP_TOKEN", "OLLAMA_HOST", "BOTYARD_DIR")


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


@pytest.fixture(autouse=True, scope="session")
def tables_made_once(tmp_path_factory):
    """A new database is a copy of a blank one, since making the tables takes much of a test."""
    blank = tmp_path_factory.mktemp("blank") / "botyard.db"
    open_database(blank).dispose()

    def open_a_copy(file):
        with suppress(OSError):  # Then opening it gives the real error.
            if not file.exists():
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                shutil.copy(blank, file)
        return open_database(file)

    with patch("botyard.store.store.open_database", open_a_copy):
        yield


@pytest.fixture
async def serve(tmp_path):
    """Serve a yard made of the given bot.yaml and other files, on the in-memory channel."""
    async with AsyncExitStack() as stack:

        async def start(bot_yaml="", files=None):
            return await stack.enter_async_context(Harness(tmp_path, bot_yaml, files or {}))

        yield start
