"""Walking a person through a platform's set-up."""

import os
import sys
from getpass import getpass
from pathlib import Path

from dotenv import set_key

from botyard.channel.setting_up import Guide
from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.definitions import load_definitions
from botyard.definitions.files import ENV_FILE
from botyard.runtime.commands import menu
from botyard.yard.files import channel_plugins, channel_settings


def _guides() -> dict[str, Guide]:
    return {name: plugin.guide for name, plugin in channel_plugins().items() if plugin.guide}


def guide_for(channel: str) -> Guide:
    if guide := _guides().get(channel.lower()):
        return guide
    raise BotyardError(f"There is no guide for '{channel}'. {suggest(channel, _guides())}")


def offer_guides() -> Guide | None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return None
    while choice := input(f"\nSet up a platform now? {', '.join(_guides())}, or Enter for none: ").strip():
        try:
            return guide_for(choice)
        except BotyardError as error:
            print(error)
    return None


def walk_through(guide: Guide, root: Path) -> None:
    """Each answer is saved as it is given. An empty one keeps what is there."""
    definitions = load_definitions(root, channel_settings(), os.environ)
    variables, bot = dict(definitions.env), definitions.default.spec.id if definitions.default else "bot"
    for number, step in enumerate(guide(bot, menu(), variables), 1):
        print(f"\n{number}. {step.text}", flush=True)
        if step.asks_for and (answer := _secret(f"   {step.asks_for} (hidden; Enter skips): ")):
            variables[step.asks_for] = answer
            (root / ENV_FILE).touch(0o600)
            set_key(root / ENV_FILE, step.asks_for, answer, quote_mode="auto")
            print(f"   Saved {step.asks_for} in {root / ENV_FILE}")


def _secret(prompt: str) -> str:
    return (getpass(prompt) if sys.stdin.isatty() else sys.stdin.readline()).strip()
