"""How a harness's shared parts join one of the yard's bots."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from botyard.definitions.bundles.layout import LOCK
from botyard.definitions.bundles.reading import Bundle
from botyard.definitions.overlay import YARD, Parsed, names_of
from botyard.definitions.skills import SKILLS_FOLDER
from botyard.definitions.source import Source
from botyard.definitions.tree import Node


class Joined(NamedTuple):
    path: Path
    name: str
    host: Path
    """The file of the bot that it joined."""


def join_shared(
    bundles: Sequence[Bundle], bots: Sequence[Parsed], root: Path, env: Mapping[str, str]
) -> Iterator[Joined]:
    hosts = {name: bot for bot in reversed(bots) for name in names_of(bot, env)}
    for bundle in bundles:
        if (shared := bundle.shared) is None:
            continue
        if host := hosts.get(bundle.lock.into or YARD):
            for key, addition in shared.tree.entries.items():
                if key == "skills":
                    _add_skills(host.tree, addition, root)
                elif addition.value is not None:
                    _add_entries(host, key, addition, shared.source)
            yield Joined(shared.path, shared.source.name, host.path)
        else:
            message = (
                f"this is ignored, because there is no bot '{bundle.lock.into}'. Correct 'into' in {LOCK}."
            )
            shared.source.report(None, "", message, warning=True)


def _add_entries(host: Parsed, key: str, addition: Node, source: Source) -> None:
    if not isinstance(addition.value, dict):
        source.report(addition.line, key, "must be a mapping of 'key: value' lines, indented under it.")
        return
    written = host.tree.entries.get(key)
    if written is None or written.value is None:
        written = host.tree.entries[key] = Node({}, addition.line)
    for name, entry in addition.entries.items():
        if written.entries.setdefault(name, entry) is not entry:
            source.report(entry.line, key, f"the bot in {host.source.name} has '{name}' already. Rename one.")


def _add_skills(host: Node, addition: Node, root: Path) -> None:
    written = host.entries.get("skills")
    if written is None or written.value is None:
        # Naming any folder would take away the one that the bot has by default.
        own = (root / SKILLS_FOLDER).is_dir()
        written = Node([Node(SKILLS_FOLDER, host.line)] if own else [], host.line)
    host.entries["skills"] = Node([*_listed(written), *_listed(addition)], written.line)


def _listed(node: Node) -> list[Node]:
    return node.value if isinstance(node.value, list) else [node]
