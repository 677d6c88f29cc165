"""Setting a bot up at Telegram, in words."""

from collections.abc import Iterator, Mapping, Sequence

from botyard.channel import Instruction, MenuItem

LIFT_PRIVACY = (
    "Make the bot an admin of each group, or turn privacy off with /setprivacy at @BotFather "
    "and add the bot again."
)
REMOVE_WEBHOOK = (
    "Set `webhook_url` to use one, or remove it with: "
    "curl https://api.telegram.org/bot$TELEGRAM_BOT_TOKEN/deleteWebhook"
)


def guide(bot: str, commands: Sequence[MenuItem], variables: Mapping[str, str]) -> Iterator[Instruction]:
    username = f"{bot.replace('-', '_')[:28]}_bot"
    yield Instruction(
        "Open https://t.me/BotFather and send /newbot. Choose a name, then a free username that ends in "
        f'"bot", such as {username}. BotFather answers with a token like 123456:ABC-xyz.',
        asks_for="TELEGRAM_BOT_TOKEN",
    )
    yield Instruction(f"For groups only: a new bot's privacy mode hides mentions from it. {LIFT_PRIVACY}")
    yield Instruction(
        "Once the bot runs, open the t.me link in BotFather's answer and press Start. "
        "The bot replies with your id and a pairing code."
    )
