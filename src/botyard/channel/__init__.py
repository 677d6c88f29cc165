"""The contract for channel adapters: everything that one may import from Botyard."""

from botyard.channel.contract import Channel, ChannelPlugin, Host, WebhookHandler
from botyard.channel.errors import (
    ChannelError,
    Misconfigured,
    OutcomeUnknown,
    RateLimited,
    RoomMoved,
    Unavailable,
    Undeliverable,
)
from botyard.channel.markdown import split_markdown, tables_as_text, utf16_length
from botyard.channel.messages import Incoming, Outgoing, Place, Sender, WebhookRequest, WebhookResponse
from botyard.common.clock import backoff
from botyard.common.words import Button
from botyard.definitions.channels import ChannelSettings
from botyard.definitions.fields import Many, Secret

__all__ = [
    "Button",
    "Channel",
    "ChannelError",
    "ChannelPlugin",
    "ChannelSettings",
    "Host",
    "Incoming",
    "Many",
    "Misconfigured",
    "OutcomeUnknown",
    "Outgoing",
    "Place",
    "RateLimited",
    "RoomMoved",
    "Secret",
    "Sender",
    "Unavailable",
    "Undeliverable",
    "WebhookHandler",
    "WebhookRequest",
    "WebhookResponse",
    "backoff",
    "split_markdown",
    "tables_as_text",
    "utf16_length",
]
