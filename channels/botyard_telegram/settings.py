import hmac
import re

from pydantic import SecretStr, field_validator

from botyard.channel import ChannelSettings, Secret


class TelegramSettings(ChannelSettings):
    token: Secret = SecretStr("")
    """The token from @BotFather. While it is empty, the channel is off."""
    api_url: str = ""
    """The address of a Bot API server, if it is not Telegram's own."""
    webhook_url: str = ""
    """The public HTTPS address that leads to /channels/BOT/telegram. Without it, the bot polls."""
    webhook_secret: Secret = SecretStr("")
    """What Telegram sends with each webhook request. By default it is derived from the token."""

    @field_validator("api_url", "webhook_url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url and not re.fullmatch(r"https?://[^\s/]+\S*", url):
            raise ValueError("use a whole address, like https://example.com")
        return url

    @field_validator("webhook_secret")
    @classmethod
    def _fits_the_header(cls, secret: SecretStr) -> SecretStr:
        if not re.fullmatch(r"[A-Za-z0-9_-]{0,256}", secret.get_secret_value()):
            raise ValueError("Telegram takes up to 256 of A-Z a-z 0-9 _ - as a webhook secret")
        return secret

    def why_off(self) -> str | None:
        return None if self.token.get_secret_value() else "its token is empty"

    def secret_token(self) -> str:
        derived = hmac.new(self.token.get_secret_value().encode(), b"botyard webhook", "sha256")
        return self.webhook_secret.get_secret_value() or derived.hexdigest()
