from pydantic import HttpUrl, SecretStr

from botyard.channel import ChannelSettings, Secret


class DiscordSettings(ChannelSettings):
    token: Secret = SecretStr("")
    """From the Bot page of the developer portal. While it is empty, the channel is off."""
    message_content: bool | None = None
    """Whether to ask for the Message Content intent. By default, only if the portal has it switched on."""
    api_url: HttpUrl = HttpUrl("https://discord.com/api/v10")
    """The REST API, which also names the gateway. Every Discord bot in one process must use the same."""

    def why_off(self) -> str | None:
        return None if self.token.get_secret_value().strip() else "its token is empty"
