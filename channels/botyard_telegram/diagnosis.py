"""What Telegram says of a bot's set-up. Nothing here takes an update or changes a setting."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from aiogram.types import User, WebhookInfo

from botyard.channel import ChannelError, Diagnosis, Misconfigured
from botyard_telegram.guide import LIFT_PRIVACY, REMOVE_WEBHOOK


def of_failure(error: ChannelError) -> Diagnosis:
    if isinstance(error, Misconfigured):
        cause, _, fix = str(error).partition(". ")
        return Diagnosis(cause, fix, fatal=True)
    return Diagnosis(str(error), "Check the network and `api_url`, then try again.", fatal=True)


def of_account(me: User) -> Iterator[Diagnosis]:
    yield Diagnosis(f"the token belongs to @{me.username}")
    if not me.can_join_groups:
        yield Diagnosis("the bot cannot be added to groups", "Allow it with /setjoingroups at @BotFather.")
    if me.can_read_all_group_messages:
        yield Diagnosis("privacy mode is off, so the bot hears mentions in groups")
    else:
        yield Diagnosis("privacy mode is on, which hides mentions in groups", LIFT_PRIVACY)


def of_webhook(webhook: WebhookInfo, wanted_url: str) -> Diagnosis:
    host = urlsplit(webhook.url).hostname  # The rest of a webhook's address is often a secret.
    if not webhook.url:
        return Diagnosis("the webhook will be set when the bot starts" if wanted_url else "the bot can poll")
    if not wanted_url:
        return Diagnosis(f"the bot has a webhook at {host}, so it cannot poll", REMOVE_WEBHOOK, fatal=True)
    if webhook.url != wanted_url:
        return Diagnosis(
            f"the bot has a webhook at {host} that is not `webhook_url`",
            "Starting the bot replaces it. If another program needs it, get a second bot from @BotFather.",
        )
    # Telegram goes on reporting its last error after deliveries have recovered.
    if webhook.last_error_message and webhook.pending_update_count:
        return Diagnosis(
            f'the webhook fails with "{webhook.last_error_message}" '
            f"(updates waiting: {webhook.pending_update_count})",
            "Check that the bot is running, and that `webhook_url` leads over HTTPS to the yard's listener.",
        )
    return Diagnosis(f"the webhook at {host} is set")
