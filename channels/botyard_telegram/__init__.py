"""Botyard's Telegram channel."""

from botyard.channel import ChannelPlugin
from botyard_telegram.guide import guide
from botyard_telegram.settings import TelegramSettings

plugin = ChannelPlugin(
    TelegramSettings, "botyard_telegram.adapter:TelegramChannel", extra="telegram", guide=guide
)
