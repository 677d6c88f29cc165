from botyard.common.words import Role
from botyard.runtime import pending
from botyard.runtime.commands.registry import Speaker, command

_WORDING = {
    "host": "`{about}`, an allowed host",
    "always": "`{about}`, always approved for {principal}",
    "pairing": "{principal} is paired",
    "block": "{principal} is blocked",
}


@command("access", least_role=Role.MEMBER)
def access(speaker: Speaker, _: str) -> str:
    """List the allowed hosts and all else that you can revoke"""
    items = pending.revocable(speaker.tx, speaker.setup, speaker.actor)
    lines = [
        f"- {_WORDING[item.kind].format_map(vars(item))}: `/revoke {item.id}`"
        for item in items
        if item.bot == speaker.bot.id
    ]
    return "\n".join(lines) or "There is nothing that you could revoke."
