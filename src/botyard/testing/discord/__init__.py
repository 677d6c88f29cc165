"""Discord on loopback: one server, its people, and one bot."""

from botyard.testing.discord.fake import FakeDiscord

__all__ = ["FakeDiscord"]
