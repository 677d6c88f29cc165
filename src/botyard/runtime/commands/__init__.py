"""In-chat commands, the same on every channel."""

from importlib import import_module

from botyard.runtime.commands.registry import COMMANDS, Speaker, Typed, menu, parse, receive, run_in_turn

# Importing a module declares its commands, in the order that /help lists them.
for _module in ("chat", "tools", "undo", "schedules", "sessions", "answers", "access", "blocking", "usage"):
    import_module(f"{__name__}.{_module}")

__all__ = ["COMMANDS", "Speaker", "Typed", "menu", "parse", "receive", "run_in_turn"]
