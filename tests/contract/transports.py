"""The built-in channels, as the contract sees them."""

from dataclasses import replace

from botyard.testing.contract import Transport
from botyard.testing.discord import FakeDiscord
from botyard.testing.slack import FakeSlack
from botyard.testing.telegram import FakeTelegram


def entity_styles(fake, post):
    names = {"bold": "bold", "text_link": "link", "code": "code", "pre": "block"}
    units = post.text.encode("utf-16-le")

    def covered(entity):
        return units[2 * entity["offset"] :][: 2 * entity["length"]].decode("utf-16-le")

    entities = fake.messages[post.id].get("entities", [])
    return [(names[entity["type"]], entity.get("url") or covered(entity)) for entity in entities]


TELEGRAM = Transport(
    "telegram-polling",
    lambda clock, webhooks: FakeTelegram(),
    limit=4_096,
    pings="@someone [you](tg://user?id=5000000002)",
    styles=entity_styles,
    mention_opens_thread=False,
    sends_exactly_once=False,
)
SLACK = Transport(
    "slack-socket",
    lambda clock, webhooks: FakeSlack(),
    limit=12_000,
    pings="<!channel> <!here> <!everyone> <@U00000002> <!subteam^S1>",
)
DISCORD = Transport(
    "discord",
    lambda clock, webhooks: FakeDiscord(clock),
    limit=2_000,
    pings="@everyone @here <@100000000000000002> <@&7>",
)
TELEGRAM_WEBHOOK = replace(
    TELEGRAM,
    name="telegram-webhook",
    fake=lambda clock, webhooks: FakeTelegram(webhook_url=f"{webhooks}/telegram"),
)
SLACK_HTTP = replace(SLACK, name="slack-http", fake=lambda clock, webhooks: FakeSlack(f"{webhooks}/slack"))

TRANSPORTS = [TELEGRAM, TELEGRAM_WEBHOOK, SLACK, SLACK_HTTP, DISCORD]
