from pydantic import SecretStr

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

    def why_off(self) -> str | None:
        if not self.bot_token:
            return "its bot_token is empty"
        if not (self.app_token or self.signing_secret):
            return "it needs an app_token for Socket Mode, or a signing_secret for HTTP"
        return None
