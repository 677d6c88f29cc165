import pytest

from botyard.testing.contract.stage import Chat, Stage


@pytest.fixture
async def stage(tmp_path):
    async with Stage(tmp_path) as stage:
        yield stage
    assert [violation for fake in stage.fakes for violation in fake.violations] == []
    assert stage.model.violations == []


@pytest.fixture
async def chat(stage, transport):
    """A served bot with one channel, on which persons 1 and 2 are members."""
    return Chat(stage, await stage.serve(transport))


@pytest.fixture
def fake(chat):
    return chat.fake


@pytest.fixture
def model(stage):
    return stage.model
