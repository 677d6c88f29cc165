import asyncio
import os

import pytest

from botyard.definitions.models import ModelSpec
from botyard.models.contract import ModelError, Request
from botyard.models.messages import Prompt, Reply, Text
from botyard.testing.server import until

INSTRUCTIONS = (
    "You are the front desk of a small team. Answer briefly and plainly. Say so if you do not know."
)
FRANCE = Prompt(stamp="[Person 1, Mon 2030-01-07 12:00 CET]", text="What is the capital of France?")


@pytest.fixture
def env():
    return {name: value for name, value in os.environ.items() if name.startswith("HF_")}


async def test_the_real_starter(models, heard, capfd):
    """Downloads 270 MB the first time. One test, because loading the model takes seconds."""

    def ask(*history, **settings):
        return models.get([ModelSpec(name="auto", **settings)]).respond(Request(INSTRUCTIONS, history), heard)

    story = Prompt(text="Tell me a very long story.")
    abandoned = asyncio.create_task(ask(story))
    await until(lambda: heard.texts or abandoned.done(), timeout=280)
    assert abandoned.cancel(), abandoned.result()

    answer = await ask(FRANCE)
    assert "Paris" in answer.reply.text
    assert answer.reply.text == heard.texts[-1].strip()
    assert (answer.usage.usd, answer.cut_short) == (0, False)
    assert any(status.startswith("Loading") for status in heard.statuses)

    assert (await ask(Prompt(text=FRANCE.text), max_tokens=1)).usage.input_tokens == answer.usage.input_tokens

    small_talk = [
        Prompt(text="Nice weather today."),
        Reply(parts=[Text(text="It is a fine day for a walk.")]),
    ] * 200
    bounded = await ask(*small_talk, story, context_window=200, max_tokens=4)
    assert bounded.cut_short
    assert bounded.usage.output_tokens == 4
    assert 60 < bounded.usage.input_tokens < 200

    with pytest.raises(ModelError, match="too long"):
        await ask(Prompt(text="word " * 3000))
    assert capfd.readouterr() == ("", "")


async def test_a_folder_without_weights_is_named(models, heard, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/config.json").write_text("{}")
    with pytest.raises(ModelError, match="not set up") as caught:
        await models.get([ModelSpec(name="local:mine")]).warm_up(heard)
    assert f"{tmp_path / 'mine'} has no .safetensors" in caught.value.detail
