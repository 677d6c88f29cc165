"""The command that shows what has been spent."""

from botyard.common.words import Role
from botyard.runtime.caps import caps_on, local_midnight
from botyard.runtime.commands.registry import Speaker, command
from botyard.store.queries import Total

MOST_PEOPLE = 5


@command("usage")
def usage(speaker: Speaker, _: str) -> str:
    """Show what has been spent on models today"""
    tx, bot, is_owner = speaker.tx, speaker.bot, speaker.role is Role.OWNER
    midnight = local_midnight(tx.now, bot)
    lines = [f"You: {_spelled(tx.spending.total(midnight, bot=bot.id, principal=speaker.actor.principal))}"]
    if is_owner:
        lines.append(f"Everybody: {_spelled(tx.spending.total(midnight, bot=bot.id))}")
    for cap in caps_on(tx, speaker.scope, speaker.actor):
        if cap.principal or speaker.role is not Role.GUEST:
            lines.append(f"{'Your' if cap.principal else 'My'} limit: {cap}")
    if is_owner and speaker.chat.direct:
        people = list(tx.spending.totals(midnight, "principal", bot=bot.id).items())[:MOST_PEOPLE]
        lines += [f"`{principal}`: {_spelled(total)}" for principal, total in people]
    return "\n".join([f"Today, since midnight in {bot.zone}:", *(f"- {line}" for line in lines)])


def _spelled(total: Total) -> str:
    unknown = f", plus {total.unpriced:,} requests with no known price" if total.unpriced else ""
    return f"{total.requests:,} requests, {total.tokens:,} tokens, ${total.usd:.4f}{unknown}"
