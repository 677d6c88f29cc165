import pytest

from botyard.definitions.models import ModelSpec
from botyard.models import Models
from botyard.models.contract import Progress
from botyard.testing.clock import ManualClock
from botyard.testing.model_server import FakeModelServer


class Heard(Progress):
    def __init__(self):
        self.texts = []
        self.statuses = []

    def text(self, so_far):
        self.texts.append(so_far)

    def status(self, line):
        self.statuses.append(line)


@pytest.fixture
def heard():
    return Heard()


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def env():
    return {}


@pytest.fixture
async def server():
    async with FakeModelServer() as server:
        yield server
    assert server.violations == []


@pytest.fixture
async def models(env, clock, tmp_path):
    models = Models(env, clock, tmp_path)
    yield models
    await models.close()


@pytest.fixture
def served(server, models):
    """A model, or a list of fallbacks, that talks to the fake."""

    def served(*names, **settings):
        return models.get([ModelSpec(**server.spec(name) | settings) for name in names])

    return served
