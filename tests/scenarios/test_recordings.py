import asyncio
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from botyard.cli import credential
from botyard.testing.model_server import API_KEY, FakeModelServer
from botyard.testing.script import Call, Fail
from botyard.testing.telegram import FakeTelegram
from botyard.testing.telegram.platform import TOKEN

STEPS = "- owner: Add up\n- called: {tool: calculate, result: 3}\n- bot: Three"


@pytest.fixture
async def model(shop):
    async with FakeModelServer() as server:
        shop.configure("model: {name: 'openai-compatible:fake', base_url: '${URL}', api_key: '${MODEL_KEY}'}")
        shop.write(".env", f"URL={server.url}/v1\nMODEL_KEY={API_KEY}\n")
        server.queue(Call("misc__calculate", expression="1 + 2"), "Three")
        yield server
    assert server.violations == []


async def test_a_recording_plays_back_without_the_model(shop, model):
    assert "--record" in str((await shop.fails(STEPS)).failure)
    await shop.passes(STEPS, model="record")
    assert API_KEY in model.requests[0].headers["authorization"]
    assert API_KEY not in (shop.root / "bot.test.json").read_text()
    await shop.passes(STEPS + "\n- silence")
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("file", "old", "new", "why"),
    [
        ("bot.yaml", "Sell.", "Buy.", "instructions of shop"),
        ("bot.yaml", ":fake", ":other", "model of shop"),
        ("orders.py", "Refund an order", "Repay", "tools of shop"),
        ("bot.test.yaml", "Add up", "Subtract", "steps or stubs"),
    ],
)
async def test_a_stale_recording_says_so(shop, model, file, old, new, why):
    await shop.passes(STEPS, model="record")
    shop.write(file, (shop.root / file).read_text().replace(old, new))
    failure = str((await shop.run()).failure)
    assert "stale" in failure and why in failure


async def test_a_recording_of_the_first_format_plays_back(shop, model):
    shutil.copy(Path(__file__).with_name("format_1.test.json"), shop.root / "bot.test.json")
    await shop.passes(STEPS, "stubs: {web_fetch: {with: {url: a}, returns: b}}")
    assert model.requests == []


async def test_a_run_that_fails_is_not_recorded(shop, model):
    await shop.fails("- owner: Add up\n- bot: Four", model="record")
    assert not (shop.root / "bot.test.json").exists()


async def test_live_ignores_the_script_and_uses_no_platforms_token(shop, model):
    async with FakeTelegram() as telegram:
        bot = (shop.root / "bot.yaml").read_text()
        shop.write("bot.yaml", bot.replace("allow: [77]", f"api_url: '{telegram.url}'"))
        shop.write(".env", (shop.root / ".env").read_text() + f"TELEGRAM_BOT_TOKEN={TOKEN}")
        await shop.passes(STEPS + "\n- model: Unused", model="live")
        assert (telegram.delivery.kinds, telegram.posts) == ([], [])


async def test_a_live_model_that_refuses_fails_the_scenario(shop, model):
    model.queue(Fail(401))
    result = await shop.fails(STEPS + "\n- owner: Again\n- bot: {to: owner}", model="live")
    assert "The live model did not answer" in str(result.failure)


async def test_a_live_model_may_have_its_key_among_the_stored_credentials(shop, model):
    shop.write(".env", f"URL={model.url}/v1")
    stored = await asyncio.to_thread(CliRunner().invoke, credential.app, ["set", "MODEL_KEY"], input=API_KEY)
    assert stored.exit_code == 0, stored.output
    await shop.passes(STEPS, model="live")
    assert API_KEY in model.requests[0].headers["authorization"]
