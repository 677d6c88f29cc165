"""Buttons under a message, and the one that marks a preview."""

import discord

from botyard.channel import Button, Preview

LABEL_LIMIT = 80
STOP = "/stop:"
"""Followed by `THREAD:KEY` of the preview, which is in the channel if its thread could not be opened."""


def view_of(buttons: tuple[Button, ...]) -> discord.ui.View:
    view = discord.ui.View()
    for button in buttons:
        view.add_item(discord.ui.Button(label=shortened(button.label, LABEL_LIMIT), custom_id=button.value))
    # The SDK keeps no stopped view in memory. Presses are routed by `custom_id`, which outlives a restart.
    view.stop()
    return view


def stop_button(preview: Preview) -> Button:
    return Button("Stop", f"{STOP}{preview.place.thread}:{preview.key}")


def stopped_thread(value: str) -> str:
    return value.removeprefix(STOP).partition(":")[0]


def button_values(message: discord.Message) -> list[str]:
    rows = [row for row in message.components if isinstance(row, discord.ActionRow)]
    return [button.custom_id or "" for row in rows for button in row.children]


def is_preview(message: discord.Message) -> bool:
    return any(value.startswith(STOP) for value in button_values(message))


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
