"""A real `botyard run`, as its operator meets it."""

import asyncio
import signal

import pytest

from botyard.testing.contract.stage import settings_for, texts, words, write_yaml
from botyard.testing.model_server import FakeModelServer
from botyard.testing.server import until
from botyard.testing.slack import FakeSlack
from processes import Server, botyard


@pytest.fixture
async def model():
    async with FakeModelServer(lambda seen: f"re {words(seen)}") as model:
        yield model
    assert model.violations == []


@pytest.fixture
async def slack():
    async with FakeSlack() as slack:
        yield slack
    assert slack.violations == []


@pytest.fixture
async def server(tmp_path, model, slack):
    bot = {"instructions": "Help.", "model": model.spec(), "channels": {"slack": settings_for(slack)}}
    write_yaml(tmp_path / "bot.yaml", bot | {"yard": {"drain": "2m"}})
    async with Server(tmp_path, channels=1) as server:
        yield server


async def test_a_second_run_is_refused_and_a_terminal_chats_through_the_first(server, model, slack):
    second = await botyard(server.root, "run")
    assert second.returncode == 1
    assert "Another `botyard run` is already serving this yard" in second.stderr
    assert "Traceback" not in second.stderr

    chat = await botyard(server.root, "chat", "-m", "hello")
    assert (chat.returncode, chat.stdout) == (0, "re hello\n")

    await slack.say("still there?")
    assert texts(await slack.wait_for_posts(1)) == ["re still there?"]
    assert [words(seen) for seen in model.requests] == ["hello", "still there?"]


async def test_sigterm_finishes_the_running_turn_and_keeps_later_messages_for_the_next_start(
    server, model, slack
):
    finish = asyncio.Event()

    async def slowly(seen):
        await finish.wait()
        return f"re {words(seen)}"

    model.script = slowly
    await slack.say("one")
    await until(lambda: model.requests)
    server.signal(signal.SIGTERM)
    await server.logged("Stopping")
    await slack.say("two")
    await until(lambda: not slack.courier.waiting)
    finish.set()
    assert await server.exit_code() == 0
    assert texts(slack.posts) == ["re one"]
    assert server.log.endswith("Stopped\n")
    assert "Traceback" not in server.log

    await server.start()
    assert texts(await slack.wait_for_posts(2)) == ["re one", "re two"]
    assert len(model.requests) == 2
