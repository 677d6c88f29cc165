"""What the process that `forking` forks from has imported. It is most of the time that a start takes."""

import gc
from importlib import import_module

for module in (
    "pytest",
    "alembic.command",
    "botyard.cli",
    "botyard.yard",
    "botyard.models.sdks.connection",
    "botyard.models.sdks.openai",
    "botyard_discord.adapter",
    "botyard_slack.adapter",
    "botyard_telegram.adapter",
):
    import_module(module)
gc.freeze()
