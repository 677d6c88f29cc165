"""A yard's folder to its definitions and every mistake in them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from botyard.common.errors import BotyardError
from botyard.definitions.botfile import BotFile, bot_from
from botyard.definitions.bots import YardSpec
from botyard.definitions.bundles.joining import Joined, join_shared
from botyard.definitions.bundles.layout import harness_folders
from botyard.definitions.bundles.reading import Bundle, read_bundle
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
from botyard.definitions.problems import DefinitionError, Problem, Unreadable, in_order
from botyard.definitions.shapes import Shape, bot_model
from botyard.definitions.source import Source
from botyard.definitions.variables import fill_in, filled_text, read_environment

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
    bundles: dict[str, Bundle] = field(default_factory=dict, repr=False)
    """The installed harnesses, by name."""
    joined: list[Joined] = field(default_factory=list)
    """Their files of shared parts."""


def load_definitions(
    root: Path,
    channel_settings: Mapping[str, type[ChannelSettings]],
    environ: Mapping[str, str],
    overlay: Overlay = _ONLY_FILES,
    code: Path | None = None,
) -> Definitions:
    """Never raises for a bad file: its mistakes are in `problems`. Harnesses are in `code`, if given."""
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
    bundles = list(_bundles(code or root, overlay, problems))
    trees = [*_trees(root, overlay.drafts, problems), *(bot for each in bundles for bot in each.bots)]
    # A harness may join a stored bot, and a stored part may belong to a harness's agent.
    trees = add_stored(trees, [each for each in overlay.fragments if not each.at], env, problems)
    joined = list(join_shared(bundles, trees, code or root, env))
    for path, source, tree in add_stored(
        trees, [each for each in overlay.fragments if each.at], env, problems
    ):
        if file := bot_from(tree, path, source, channel_settings, env):
            files.append(file)
            bots.setdefault(file.spec.id, file)
    problems += check_yard(files, bots)
    default = next((file for file in files if file.path in defaults), None)
    shape, by_name = Shape(bot_model(channel_settings)), {each.name: each for each in bundles}
    return Definitions(root, env, bots, default, in_order(problems), shape, by_name, joined)


def database_url(root: Path, environ: Mapping[str, str]) -> str | None:
    """What bot.yaml says, whatever else is wrong in it, or None if it cannot be read."""
    try:
        text = read_text(next(iter(default_paths(root)), root / DEFAULT_NAMES[0]))
        # Parsing is a good part of the time to start, and most yards do not name a database.
        written = parse(text, Source("")).find(("yard", "database")) if "database" in text else None
    except Unreadable:
        return None
    return filled_text(written, read_environment(root, environ, Source(""))) or YardSpec().database


def certain_database_url(root: Path, environ: Mapping[str, str]) -> str:
    """The same, but it raises where that guesses, for commands that must not touch the wrong database."""
    if not (paths := default_paths(root)):
        raise BotyardError(f"There is no {DEFAULT_NAMES[0]} in {root}. Give the yard's folder with -C.")
    problems: list[Problem] = []
    try:
        written = parse(read_text(paths[0]), Source("")).find(("yard", "database"))
    except Unreadable as error:
        raise BotyardError(f"{paths[0].name} cannot be read: {error.message}") from None
    if written is None:
        return YardSpec().database
    env = read_environment(root, environ, Source(""))
    fill_in(written, env, Source(paths[0].name, problems))
    if problems:
        raise DefinitionError(problems)
    return str(written.value or YardSpec().database)


def _trees(root: Path, drafts: Mapping[Path, str | None], problems: list[Problem]) -> Iterator[Parsed]:
    for path in default_paths(root)[:1] + other_paths(root):
        source = Source(path.relative_to(root).as_posix(), problems)
        try:
            if (text := drafts[path] if path in drafts else read_text(path)) is not None:
                yield Parsed(path, source, parse(text, source))
        except Unreadable as error:
            source.report(error.line, "", error.message)


def _bundles(root: Path, overlay: Overlay, problems: list[Problem]) -> Iterator[Bundle]:
    for name, folder in sorted({**harness_folders(root), **overlay.harnesses}.items()):
        if folder and (bundle := read_bundle(name, folder, root, overlay.drafts, problems)):
            yield bundle
