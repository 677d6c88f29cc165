"""Everything that the contract needs to know about a channel.

To hold another channel to it, write a `FakePlatform` and add a row to `TRANSPORTS`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from botyard.common.clock import Clock
from botyard.testing.discord import FakeDiscord
from botyard.testing.platform import FakePlatform, Post
from botyard.testing.slack import FakeSlack
from botyard.testing.telegram import FakeTelegram


def markdown_styles(fake, post):
    found = []
    for node in SyntaxTreeNode(MarkdownIt().parse(post.text)).walk():
        match node.type:
            case "strong":
                found.append(("bold", node.children[0].content))
            case "link":
                found.append(("link", node.attrs["href"]))
            case "code_inline":
                found.append(("code", node.content))
            case "fence":
                # The parser forgives a block that is never closed, and the platforms do not.
                assert post.text.splitlines()[node.map[1] - 1] == node.markup
                found.append(("block", node.content.removesuffix("\n")))
    return found


def entity_styles(fake, post):
    names = {"bold": "bold", "text_link": "link", "code": "code", "pre": "block"}
    units = post.text.encode("utf-16-le")

    def covered(entity):
        return units[2 * entity["offset"] :][: 2 * entity["length"]].decode("utf-16-le")

    entities = fake.messages[post.id].get("entities", [])
    return [(names[entity["type"]], entity.get("url") or covered(entity)) for entity in entities]


@dataclass(frozen=True)
class Transport:
    name: str
    fake: Callable[[Clock, str], FakePlatform]
    """Is given the yard's clock, and the address under which the bot's webhooks are."""
    limit: int
    """The longest message, in characters."""
    pings: str
    """Each way to mention somebody, in the platform's markup."""
    styles: Callable[[FakePlatform, Post], list[tuple[str, str]]] = markdown_styles
    """What a post shows as `bold`, `code` or a code `block`, and the address of each `link`."""
    mention_opens_thread: bool = True
    sends_exactly_once: bool = True
    """The bot can find out whether a post arrived, so it never has to mark one as a possible repeat."""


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
