from typing import Self

from pydantic import SecretStr, model_validator

from botyard.channel import ChannelSettings, Secret


class SlackSettings(ChannelSettings):
    bot_token: Secret = SecretStr("")
    """The Bot User OAuth Token, which starts with `xoxb-`. While it is empty, the channel is off."""
    app_token: Secret = SecretStr("")
    """An app-level token, which starts with `xapp-`. With it, events arrive over Socket Mode."""
    signing_secret: Secret = SecretStr("")
    """Without an `app_token`, events arrive over HTTP and are checked with this."""
    api_url: str = "https://slack.com/api/"
    """The address of the Web API."""

    @model_validator(mode="after")
    def _can_receive(self) -> Self:
        if self.bot_token and not (self.app_token or self.signing_secret):
            raise ValueError(
                "with only a bot_token the bot cannot hear Slack. "
                "Set app_token for Socket Mode, or signing_secret for HTTP."
            )
        return self

    def why_off(self) -> str | None:
        return None if self.bot_token else "its bot_token is empty"
