"""Telegram's Bot API on loopback."""

from botyard.testing.telegram.platform import FakeTelegram

__all__ = ["FakeTelegram"]
