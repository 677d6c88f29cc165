"""A yard's folder to its definitions and every mistake in them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from botyard.definitions.botfile import BotFile, bot_from
from botyard.definitions.bots import YardSpec
from botyard.definitions.channels import ChannelSettings
from botyard.definitions.checks import check_yard
from botyard.definitions.files import (
    BOTS_FOLDER,
    DEFAULT_NAMES,
    ENV_FILE,
    default_paths,
    other_paths,
    read_text,
)
from botyard.definitions.overlay import Overlay, Parsed, add_stored
from botyard.definitions.parsing import parse
from botyard.definitions.problems import Problem, Unreadable, in_order
from botyard.definitions.shapes import Shape, bot_model
from botyard.definitions.source import Source
from botyard.definitions.variables import filled_text, read_environment

_ONLY_FILES = Overlay()


@dataclass(frozen=True)
class Definitions:
    root: Path
    env: dict[str, str] = field(repr=False)
    """The stored credentials, overlaid by .env and then by the environment."""
    bots: dict[str, BotFile]
    """By id, the default bot first. A file that cannot be parsed is left out."""
    default: BotFile | None
    problems: list[Problem]
    shape: Shape
    """What a bot file may say, with the installed channels."""


def load_definitions(
    root: Path,
    channel_settings: Mapping[str, type[ChannelSettings]],
    environ: Mapping[str, str],
    overlay: Overlay = _ONLY_FILES,
) -> Definitions:
    """Never raises for a bad file: its mistakes are in `problems`."""
    problems: list[Problem] = []
    env = read_environment(root, environ, Source(ENV_FILE, problems))
    env |= {name: value for name, value in overlay.credentials.items() if not env.get(name)}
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
    trees = list(_trees(root, overlay.drafts, problems))
    for path, source, tree in add_stored(trees, overlay.fragments, env, problems):
        if file := bot_from(tree, path, source, channel_settings, env):
            files.append(file)
            bots.setdefault(file.spec.id, file)
    problems += check_yard(files, bots)
    default = next((file for file in files if file.path in defaults), None)
    return Definitions(root, env, bots, default, in_order(problems), Shape(bot_model(channel_settings)))


def database_url(root: Path, environ: Mapping[str, str]) -> str | None:
    """What bot.yaml says, whatever else is wrong in it, or None if it cannot be read."""
    try:
        text = read_text(next(iter(default_paths(root)), root / DEFAULT_NAMES[0]))
        # Parsing is a good part of the time to start, and most yards do not name a database.
        written = parse(text, Source("")).find(("yard", "database")) if "database" in text else None
    except Unreadable:
        return None
    return filled_text(written, read_environment(root, environ, Source(""))) or YardSpec().database


def _trees(root: Path, drafts: Mapping[Path, str | None], problems: list[Problem]) -> Iterator[Parsed]:
    for path in default_paths(root)[:1] + other_paths(root):
        source = Source(path.relative_to(root).as_posix(), problems)
        try:
            if (text := drafts[path] if path in drafts else read_text(path)) is not None:
                yield Parsed(path, source, parse(text, source))
        except Unreadable as error:
            source.report(error.line, "", error.message)
