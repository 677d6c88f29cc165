import pytest

from botyard.testing.host import RecordingHost
from botyard.testing.telegram import FakeTelegram
from channels.telegram.helpers import adapter


@pytest.fixture
async def telegram():
    async with FakeTelegram() as fake:
        yield fake


@pytest.fixture
def host():
    return RecordingHost()


@pytest.fixture
async def channel(telegram, host):
    async with host.running(adapter(telegram, host)) as running:
        yield running
