"""The Discord channel. Importing this does not import discord.py."""

from botyard.channel import ChannelPlugin
from botyard_discord.guide import guide
from botyard_discord.settings import DiscordSettings

plugin = ChannelPlugin(
    DiscordSettings, "botyard_discord.adapter:DiscordChannel", extra="discord", guide=guide
)

__all__ = ["DiscordSettings", "plugin"]
