"""What the commands in a bot's workspaces can reach, in plain words."""

from botyard.definitions.bots import BotSpec


def commands_reach(bot: BotSpec) -> tuple[str, str]:
    """What they can read and change, and what they can contact, whichever template a session has."""
    things, contacts = ["the files of the session's workspace"], []
    for name, template in bot.workspaces.all_templates.items():
        provider, where = bot.workspaces.provider(template.provider), f"with the template `{name}`"
        if template.credentials:
            things.append(f"{where}, the secrets {', '.join(f'`{each}`' for each in template.credentials)}")
        if provider.sandbox == "none":
            things.append(f"{where}, anything on this machine, as it has no sandbox")
            contacts.append(f"{where}, any host, private ones too")
        elif provider.hosts:
            hosts = ("any public host" if host == "*" else f"`{host}`" for host in provider.hosts)
            contacts.append(f"{where}, {', '.join(hosts)}")
    return "; ".join(things), "; ".join(contacts)
