import pytest

from botyard.channel import MenuItem
from botyard.testing.server import until
from botyard.testing.telegram import FakeTelegram
from botyard_telegram import plugin
from channels.telegram.helpers import adapter, call


@pytest.fixture
async def channel_at_rest(telegram, host):
    channel = adapter(telegram, host)
    yield channel
    await channel.close()


async def problems(telegram, host, **settings):
    channel = adapter(telegram, host, **settings)
    try:
        return [found for found in await channel.diagnose() if found.fix or found.fatal]
    finally:
        await channel.close()


async def test_a_sound_bot_has_no_problems_and_keeps_its_updates(telegram, host, channel_at_rest):
    await telegram.say("waiting")
    found = await channel_at_rest.diagnose()
    assert found[0].about == "the token belongs to @YardBot"
    assert not any(each.fix or each.fatal for each in found)
    assert await problems(telegram, host, webhook_url=f"{telegram.url}/hook") == []
    assert len(telegram.delivery.unconfirmed) == 1 and not telegram.delivery.webhook_url


@pytest.mark.parametrize("token", ["7:revoked-token", "pasted wrongly"])
async def test_a_bad_token(telegram, host, token):
    (problem,) = await problems(telegram, host, token=token)
    assert problem.fatal and "token" in problem.about and "BotFather" in problem.fix
    assert token not in repr(problem)


async def test_telegram_out_of_reach(host):
    async with FakeTelegram() as telegram:
        pass
    (problem,) = await problems(telegram, host)
    assert problem.fatal and "cannot reach" in problem.about and "network" in problem.fix


async def test_what_stands_in_the_way_of_groups(telegram, host):
    telegram.privacy, telegram.joins_groups = True, False
    joining, privacy = await problems(telegram, host)
    assert "/setjoingroups" in joining.fix and "/setprivacy" in privacy.fix
    assert not joining.fatal and not privacy.fatal


async def test_a_webhook_that_is_in_the_way_or_failing(telegram, host):
    url = f"{telegram.url}/secret-path"
    await call(telegram, "setWebhook", url=url)
    (in_the_way,) = await problems(telegram, host)
    assert in_the_way.fatal and "deleteWebhook" in in_the_way.fix and "secret-path" not in in_the_way.about
    (another,) = await problems(telegram, host, webhook_url=f"{telegram.url}/ours")
    assert "replaces it" in another.fix
    assert await problems(telegram, host, webhook_url=url) == []
    await telegram.say("hello")
    await until(lambda: telegram.delivery.webhook_error)
    (failing,) = await problems(telegram, host, webhook_url=url)
    assert "404 Not Found" in failing.about and "listener" in failing.fix
    assert telegram.delivery.webhook_url == url


async def test_the_menu_takes_what_telegram_allows(telegram, host, channel_at_rest):
    commands = [MenuItem("new", "Start afresh"), MenuItem("sign-up", "Join"), MenuItem("go", "x" * 300, "ID")]
    await channel_at_rest.set_menu(commands)
    assert telegram.menu == ["new", "go"]
    await channel_at_rest.set_menu([MenuItem(f"c{number}", "") for number in range(101)])
    assert len(telegram.menu) == 100
    assert [warning.split(":")[0] for warning in host.warnings] == [
        "Telegram's menu lacks /sign-up",
        "Telegram's menu lacks /c100",
    ]


def test_the_guide_asks_only_for_the_token():
    steps = list(plugin.guide("front-desk", [], {}))
    assert [step.asks_for for step in steps if step.asks_for] == ["TELEGRAM_BOT_TOKEN"]
    assert "front_desk_bot" in steps[0].text
