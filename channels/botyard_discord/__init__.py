"""The Discord channel. Importing this does not import discord.py."""

from botyard.channel import ChannelPlugin
from botyard_discord.settings import DiscordSettings

plugin = ChannelPlugin(DiscordSettings, "botyard_discord.adapter:DiscordChannel", extra="discord")

__all__ = ["DiscordSettings", "plugin"]
