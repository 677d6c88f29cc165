"""Showing that a bot is at work."""
