"""The yard at a glance."""

import re
from datetime import date, timedelta

import pytest

from botyard.channel import Misconfigured, Unavailable
from botyard.service.console.charts import OTHERS, Chart
from botyard.store.records import Spend
from botyard.testing.memory import MemoryChannel
from botyard.testing.script import Call, Fail, Hang
from botyard.testing.server import until
from harness import OTHER, OWNER
from visiting import ANY_PORT, visiting


async def words(client):
    return " ".join(re.sub("<.*?>", " ", (await client.get("/")).text).split())


async def test_channels_say_how_they_are_and_a_broken_edit_is_shown(serve, monkeypatch):
    bot = await serve(ANY_PORT + "channels: {mem: {}, telegram: {token: ''}}")
    async with visiting(bot.yard) as client:
        page = await words(client)
        assert "mem connected as memory" in page
        assert "telegram off because its token is empty" in page

        async def refuse(self):
            raise Misconfigured("The token was revoked.")

        monkeypatch.setattr(MemoryChannel, "run", refuse)
        bot.configure(ANY_PORT + "channels: {mem: {account: other}}")
        await until(lambda: bot.read(lambda tx: tx.events.first(kind="channel.down")))
        bot.write("bot.yaml", "instructions: Help.\nmodle: x\n")
        page = await words(client)
    assert "mem down The token was revoked. Trying again in a moment" in page
    assert re.search("still in force .*bot.yaml:2 unknown key", page)


async def test_the_queue_counts_what_is_where(serve):
    bot = await serve(ANY_PORT + "permissions: {calculate: ask}")
    bot.model.queue(Fail(400), Call("misc__calculate", expression="1"), Hang())
    await bot.say("Fail", by=OTHER)
    await bot.say("Park", by=OWNER)
    bot.clock.advance(120)
    await bot.send("Hang")
    await bot.requests(3)
    await bot.send("/new")
    bot.send_errors += [Unavailable("down")] * 9
    await bot.send("/help", by=OTHER)
    async with visiting(bot.yard) as client:
        assert (
            "Running 1 oldest just now Queued 1 oldest just now Parked 1 oldest 2 min ago "
            "Undelivered 1 oldest just now Failed 1 oldest 2 min ago"
        ) in await words(client)
    bot.send_errors.clear()
    bot.clock.advance(60)


@pytest.mark.usefixtures("database_url")
async def test_spending_is_charted_by_the_yards_days_and_held_against_the_cap(serve):
    bot = await serve(ANY_PORT + "timezone: Pacific/Auckland\nlimits: {usd_per_day: 2}")

    def spend(tx):  # It is one in the morning there.
        same = {"bot": "desk", "conversation_id": "", "root_id": "", "principal": "local", "model": "m"}
        tokens = {"input_tokens": 1200, "output_tokens": 34, "cached_tokens": 0}
        for hours_ago, usd in ((0, 2.5), (2, 1.0), (2, None), (24 * 31, 99.0)):
            tx.spending.add(Spend(**same, **tokens, usd=usd, created_at=tx.now - timedelta(hours=hours_ago)))

    await bot.yard.store.write(spend)
    async with visiting(bot.yard) as client:
        page = await words(client)
    for each in ("$2.50 of $2.00 cap reached", "$3.50 in 30", "8 Jan, desk: $2.50", "7 Jan, desk: 1,234"):
        assert each in page


def test_the_smallest_bots_share_a_colour_and_bars_stay_inside():
    chart = Chart({date(2030, 1, 1): {f"bot{each}": each / 10 for each in range(9)}}, str)
    assert list(chart.series) == ["bot4", "bot5", "bot6", "bot7", "bot8", OTHERS]
    assert (chart.top, round(min(bar.y for bar in chart.bars()))) == (4, 10)
