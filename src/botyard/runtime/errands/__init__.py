"""Messages to outside agents. Each is a row that due rows carry forward, so it holds no connection."""

ALLOWANCE = "botyard/bot_messages"
"""The key in a message's metadata that says how many more may follow from it."""
