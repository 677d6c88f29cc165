"""Files in the outbox."""

import pytest

from botyard.channel import OutcomeUnknown, Unavailable, Undeliverable, Upload
from botyard.common.words import Address
from botyard.runtime.outbox import post
from botyard.runtime.parts import REPEAT_MARK
from botyard.testing.memory import MemoryChannel
from botyard.testing.server import until

REPORT = Upload("report.csv", "text/csv", b"a,b\n" * 2**18)
CHAT = Address("desk", "mem", "mia")


async def write(bot, caption):
    await bot.yard.store.write(lambda tx: [post(tx, CHAT, caption, file=REPORT), post(tx, CHAT, "Next")])


async def delivered(bot):
    await bot.settle()
    assert await bot.read(lambda tx: tx.parcels.count()) == 0
    return [(message.text, message.file) for message in bot.sent]


async def test_a_short_text_is_the_caption_and_a_long_one_a_message_of_its_own(serve):
    bot = await serve()
    await write(bot, "Here")
    await write(bot, "x" * 900)
    assert await delivered(bot) == [
        ("Here", REPORT),
        ("Next", None),
        ("", REPORT),
        ("x" * 900, None),
        ("Next", None),
    ]


@pytest.mark.parametrize(("error", "mark"), [(Unavailable("down"), ""), (OutcomeUnknown("cut"), REPEAT_MARK)])
async def test_a_file_outlasts_a_failure_and_a_restart(serve, error, mark):
    bot = await serve()
    bot.send_errors.append(error)
    await write(bot, "Here")
    await until(lambda: bot.read(lambda tx: tx.posts.first().not_before))
    bot.clock.advance(60)
    await bot.restart()
    assert await delivered(bot) == [(f"{mark}Here", REPORT), ("Next", None)]


@pytest.mark.parametrize(
    ("limit", "why"),
    [
        (0, "this channel takes no files"),
        (2**19, "it is over this channel's limit of 0.5 MB"),
        (2**20, "uploads are forbidden here"),
    ],
)
async def test_a_file_that_cannot_be_sent_is_said_in_its_place(serve, monkeypatch, limit, why):
    monkeypatch.setattr(MemoryChannel, "upload_limit", limit)
    bot = await serve()
    if limit == len(REPORT.content):
        bot.send_errors.append(Undeliverable(why))
    await write(bot, "Here")
    assert await delivered(bot) == [
        (f"Here\n\n(I could not send `report.csv`: {why}.)", None),
        ("Next", None),
    ]
