"""The contract for channel adapters: everything that one may import from Botyard."""

from botyard.channel.contract import Channel, ChannelPlugin, Host, WebhookHandler
from botyard.channel.errors import (
    ChannelError,
    Misconfigured,
    OutcomeUnknown,
    RateLimited,
    RoomMoved,
    TooLarge,
    Unavailable,
    Undeliverable,
)
from botyard.channel.markdown import split_markdown, tables_as_text, utf16_length
from botyard.channel.messages import (
    Incoming,
    Outgoing,
    Place,
    Preview,
    Sender,
    WebhookRequest,
    WebhookResponse,
)
from botyard.channel.setting_up import Diagnosis, Instruction, MenuItem
from botyard.common.clock import backoff
from botyard.common.enclosures import Attachment, Remark, Upload
from botyard.common.words import Button
from botyard.definitions.channels import ChannelSettings
from botyard.definitions.fields import Many, Secret

__all__ = [
    "Attachment",
    "Button",
    "Channel",
    "ChannelError",
    "ChannelPlugin",
    "ChannelSettings",
    "Diagnosis",
    "Host",
    "Incoming",
    "Instruction",
    "Many",
    "MenuItem",
    "Misconfigured",
    "OutcomeUnknown",
    "Outgoing",
    "Place",
    "Preview",
    "RateLimited",
    "Remark",
    "RoomMoved",
    "Secret",
    "Sender",
    "TooLarge",
    "Unavailable",
    "Undeliverable",
    "Upload",
    "WebhookHandler",
    "WebhookRequest",
    "WebhookResponse",
    "backoff",
    "split_markdown",
    "tables_as_text",
    "utf16_length",
]
