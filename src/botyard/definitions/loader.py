"""A yard's folder to its definitions and every mistake in them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from botyard.definitions.botfile import BotFile, load_bot
from botyard.definitions.channels import ChannelSettings
from botyard.definitions.checks import check_yard
from botyard.definitions.files import BOTS_FOLDER, DEFAULT_NAMES, ENV_FILE, default_paths, other_paths
from botyard.definitions.problems import Problem, in_order
from botyard.definitions.source import Source
from botyard.definitions.variables import read_environment


@dataclass(frozen=True)
class Definitions:
    root: Path
    env: dict[str, str] = field(repr=False)
    """.env, overlaid by the environment."""
    bots: dict[str, BotFile]
    """By id, the default bot first. A file that cannot be parsed is left out."""
    default: BotFile | None
    problems: list[Problem]


def load_definitions(
    root: Path, channel_settings: Mapping[str, type[ChannelSettings]], environ: Mapping[str, str]
) -> Definitions:
    """Never raises for a bad file: its mistakes are in `problems`."""
    problems: list[Problem] = []
    env = read_environment(root, environ, Source(ENV_FILE, problems))
    defaults = default_paths(root)
    if not defaults:
        message = f"not found in {root.absolute()}. Run 'botyard init' to start a yard there."
        problems.append(Problem(DEFAULT_NAMES[0], None, message))
    for spare in defaults[1:]:
        problems.append(
            Problem(spare.name, None, f"there is also a {defaults[0].name}. Keep one of the two.")
        )
    if os.access(folder := root / BOTS_FOLDER, os.F_OK) and not os.access(folder, os.R_OK):
        problems.append(Problem(BOTS_FOLDER, None, "the folder cannot be read. Check its permissions."))

    files = []
    bots: dict[str, BotFile] = {}
    for path in defaults[:1] + other_paths(root):
        if file := load_bot(path, Source(path.relative_to(root).as_posix(), problems), channel_settings, env):
            files.append(file)
            bots.setdefault(file.spec.id, file)
    problems += check_yard(files, bots)
    default = next((file for file in files if file.path in defaults), None)
    return Definitions(root, env, bots, default, in_order(problems))
