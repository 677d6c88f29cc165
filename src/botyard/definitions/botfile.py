"""One bot's file, loaded."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from botyard.definitions.bots import BotSpec
from botyard.definitions.bundles.origin import origin_of
from botyard.definitions.bundles.paths import anchor_paths
from botyard.definitions.channels import ChannelSettings
from botyard.definitions.fitting import Fitter
from botyard.definitions.pasted import hoist_servers
from botyard.definitions.problems import Problem
from botyard.definitions.shapes import Shape, bot_model
from botyard.definitions.source import Source
from botyard.definitions.tree import Location, Node
from botyard.definitions.validation import validate


@dataclass(frozen=True)
class BotFile:
    path: Path
    name: str
    """The path as problems spell it, relative to the yard's folder."""
    spec: BotSpec
    """If the file has mistakes, what is left without them: good for checking, not for running."""
    _tree: Node = field(repr=False, compare=False)

    @property
    def folder(self) -> str:
        """Where the paths that it wrote start, from the yard's folder."""
        origin = origin_of(self._tree.line)
        return origin.prefix if origin else ""

    def problem(self, at: Location, message: str, *, warning: bool = False) -> Problem:
        """A problem on the line nearest to `at`, a path into the spec."""
        node = self._tree.trail(at)[-1]
        return Problem.at(self.name, node.line, node.where, message, warning=warning)

    def written(self, *at: str | int) -> list[str]:
        """The keys of a mapping, including those that a mistake keeps out of the spec."""
        trail = self._tree.trail(at)
        return list(trail[-1].entries) if len(trail) > len(at) else []

    def is_whole(self, *at: str | int) -> bool:
        """Whether no mistake has taken an item out of a list."""
        return not any(node.faulty for node in self._tree.trail(at)[len(at) :])

    def lost(self, *at: str | int) -> bool:
        """Whether a mistake keeps what the file says here out of the spec, so a check would only echo it."""
        return any(node.faulty and (node.dropped or node.stands_in) for node in self._tree.trail(at))


def bot_from(
    tree: Node,
    path: Path,
    source: Source,
    channel_settings: Mapping[str, type[ChannelSettings]],
    env: Mapping[str, str],
) -> BotFile | None:
    hoist_servers(tree, source)
    model = bot_model(channel_settings)
    Fitter(source, env, channel_settings).fit(tree, Shape(model))
    if any(origin_of(node.line) for node in tree.walk()):
        anchor_paths(tree, Shape(model), source)
    written = tree.entries.get("id")
    if written is None or (written.value in (None, "") and not written.faulty):
        tree.entries["id"] = Node(path.stem, tree.line, "id (by default the file's name)")
    stand_in = re.sub(r"[^A-Za-z0-9]+", "-", path.stem).strip("-")[:40] or "unnamed"
    spec = validate(tree, model, source, stand_in)
    return BotFile(path, source.name, spec, tree) if spec else None
