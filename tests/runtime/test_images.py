"""Images in tool results, through a bot."""

import pytest

from botyard.runtime.media import LARGEST
from botyard.testing.script import Call
from botyard.tools import Image
from harness import OWNER

PNG = b"\x89PNG\r\n\x1a\n"
TOOLS = r"""
from botyard import tool
from botyard import Image, ToolResult

@tool(permission="read")
def draw(labels: list[str], size: int = 0):
    "Draws."
    drawn = [b"<svg/>" if each == "svg" else b"\x89PNG\r\n\x1a\n" + each.encode() for each in labels]
    return ToolResult("Drawn.", [Image(each.ljust(size), "image/jpeg") for each in drawn])

@tool
def snap():
    "A write."
    return ToolResult(images=[Image(b"GIF89a")])

@tool(permission="read")
def smudge():
    "Gets it wrong."
    return ToolResult(images=["a.png"])
"""


@pytest.fixture
async def bot(serve):
    return await serve("{toolsets: [art], catalog: {art: {python: art.py}}}", {"art.py": TOOLS})


async def draw(bot, *labels, size=0):
    bot.model.queue(Call("art__draw", labels=labels, size=size), "Done.")
    await bot.say("Draw.")
    return "".join(image.data.removeprefix(PNG).decode().strip() for image in bot.model.requests[-1].images)


async def test_an_image_reaches_the_model_with_its_real_type_and_outlives_a_restart(bot):
    await draw(bot, "a")
    assert (bot.results[0].text, bot.results[0].images) == ("Drawn.", (Image(PNG + b"a", "image/png"),))
    await bot.restart()
    await bot.say("Again?")
    assert bot.model.requests[-1].images == [Image(PNG + b"a")]
    await bot.say("Somebody else.", by=OWNER)
    assert bot.model.requests[-1].images == []


async def test_each_limit_is_said(bot):
    assert await draw(bot, "svg", *"abcdef") == "abcd"
    assert bot.results[0].text.splitlines() == [
        "Drawn.",
        "[An image was left out: it is not a PNG, JPEG, GIF or WebP.]",
        "[2 more left out: the limit is 4 images.]",
    ]
    assert await draw(bot, "g", size=LARGEST + 1) == "abcd"
    assert "it has 3,500,001 bytes, and the limit is 3,500,000" in bot.results[0].text


async def test_old_images_go_half_at_a_time(bot):
    shown = [await draw(bot, label) for label in "abcdefghij"]
    assert shown[-3:] == ["abcdefgh", "fghi", "fghij"]
    assert (
        bot.model.requests[-1].history[2].text == "Drawn.\n[An image was left out: only the latest are kept.]"
    )
    assert await bot.read(lambda tx: tx.media.count()) == 5


async def test_large_images_go_sooner(bot):
    assert await draw(bot, *"abcd", size=LARGEST) == "abcd"
    assert await draw(bot, "e", size=LARGEST) == "de"


async def test_a_late_result_and_a_call_by_hand_bring_their_images_in_a_prompt(bot):
    bot.model.queue(Call("art__snap"))
    await bot.say("Snap.", by=OWNER)
    await bot.say("Meanwhile.", by=OWNER)
    await bot.press("Approve", by=OWNER)
    assert bot.model.requests[-1].last.images == (Image(b"GIF89a", "image/gif"),)

    (said,) = await bot.say('/tool art__draw {"labels": ["a"]}', by=OWNER)
    assert said.endswith("Its images are shown only to the model.")
    await bot.say("What is it?", by=OWNER)
    assert bot.model.requests[-1].history[-2].images == (Image(PNG + b"a"),)


async def test_something_else_in_place_of_an_image_fails_only_its_call(bot):
    bot.model.queue(Call("art__smudge"), "Sorry.")
    assert await bot.say("Draw.") == ["Sorry."]
    assert "must be an Image that holds bytes" in bot.results[0].text
