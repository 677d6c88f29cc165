"""Two nodes on one database, whose real adapters talk to one fake platform."""

import pytest

from botyard.common.words import Address
from botyard.runtime.cluster import leases
from botyard.testing.contract.stage import Stage, settings_for, texts, write_yaml
from botyard.testing.server import until
from contract.transports import DISCORD, SLACK, SLACK_HTTP, TELEGRAM, TELEGRAM_WEBHOOK


@pytest.mark.parametrize(
    "transport", [TELEGRAM, TELEGRAM_WEBHOOK, SLACK, SLACK_HTTP, DISCORD], ids=lambda each: each.name
)
async def test_one_node_holds_a_channel_until_the_other_takes_over(
    transport, tmp_path, postgres_url, monkeypatch
):
    monkeypatch.setattr(leases, "BEAT_S", 0.2)
    async with Stage(tmp_path / "first") as first, Stage(tmp_path / "second") as second:
        fake = await second.platform(transport)  # So webhooks go to the node that stands by.
        address = Address("desk", fake.channel, room="")
        for node in (first, second):
            yard = {"database": postgres_url, "http": {"port": node.port}}
            channels = {fake.channel: settings_for(fake)}
            bot = {"id": "desk", "instructions": "Help.", "toolsets": "system"}
            write_yaml(node.root / "bot.yaml", bot | {"channels": channels, "yard": yard})
            await node.start(channels=node is first)

        def health():
            return second.yard.links.health(second.yard.setup().default, fake.channel)

        await until(lambda: second.adapter(fake) and health().state == "connected", timeout=20)
        assert health().holder and not second.yard.links.held(address)
        assert texts(await first.posts_after(fake, fake.say("one"))) == ["re one"]

        await first.stop()
        await until(lambda: second.yard.links.held(address), timeout=20)
        assert texts(await second.posts_after(fake, fake.say("two"))) == ["re two"]
        assert fake.violations == []


async def test_an_adapter_that_fails_to_close_still_lets_go(tmp_path, caplog):
    async with Stage(tmp_path) as node:
        adapter = node.adapter(await node.serve(SLACK))
        close = adapter.close

        async def close_badly():
            await close()
            raise AttributeError("session")

        adapter.close = close_badly
        await node.stop()
    assert "could not be closed" in caplog.text
    assert "down:" not in caplog.text
