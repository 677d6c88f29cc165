"""An installed harness's folder to the trees of its bots and of its shared parts."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from botyard.definitions.bundles.layout import LOCK, MANIFEST, SHARED
from botyard.definitions.bundles.lock import Lock, read_lock
from botyard.definitions.bundles.manifest import read_manifest
from botyard.definitions.bundles.origin import OVERRIDES, BundleLine, Origin
from botyard.definitions.files import HARNESSES_FOLDER, default_paths, other_paths, read_text
from botyard.definitions.overlay import Parsed
from botyard.definitions.parsing import parse
from botyard.definitions.pasted import hoist_servers
from botyard.definitions.problems import Problem, Unreadable
from botyard.definitions.source import Source
from botyard.definitions.tree import Node
from botyard.definitions.variables import REFERENCE

SHARED_KEYS = ("agents", "graphs", "skills", "catalog")
_NOT_FOR_A_BUNDLE = {
    "yard": "a harness cannot change the yard's settings.",
    "groups": "a harness cannot make groups, which belong in the yard's bot.yaml.",
    "renamed_from": "a harness cannot take over another bot's data.",
}
_ONLY_SHARED_KEYS = f"{SHARED} holds only {', '.join(SHARED_KEYS)}. A whole bot goes in bots/."


@dataclass
class Bundle:
    name: str
    folder: Path
    lock: Lock
    bots: list[Parsed] = field(default_factory=list)
    shared: Parsed | None = None


def read_bundle(
    name: str, folder: Path, root: Path, drafts: Mapping[Path, str | None], problems: list[Problem]
) -> Bundle | None:
    """None for a harness that is only registered, or whose lock or manifest has a mistake."""

    def source_of(path: Path) -> Source:
        return Source(f"{HARNESSES_FOLDER}/{name}/{path.relative_to(folder).as_posix()}", problems)

    lock, written = read_lock(folder / LOCK, source_of(folder / LOCK)) or (None, None)
    if not (lock and written and lock.commit):
        return None
    if not (manifest := read_manifest(folder / MANIFEST, source_of(folder / MANIFEST))):
        return None
    for override, message in manifest.mistakes(lock.overrides):
        source_of(folder / LOCK).report(written.trail(("overrides", override))[-1].line, "", message)
    for path in default_paths(folder):
        source_of(path).report(None, "", "a harness has no default bot. Move this file to its bots/.")

    bundle = Bundle(name, folder, lock)
    overrides, chosen = manifest.filled(lock.overrides), frozenset(lock.overrides)
    for path in [*other_paths(folder), *filter(Path.exists, [folder / SHARED])]:
        source, is_bot = source_of(path), path.parent != folder
        try:
            if (text := drafts[path] if path in drafts else read_text(path)) is None:
                continue
            tree = parse(text, source, "" if is_bot else _ONLY_SHARED_KEYS)
        except Unreadable as error:
            source.report(error.line, "", error.message)
            continue
        origin = Origin(source.name, folder, os.path.relpath(folder, root), overrides, chosen)
        for node in tree.walk():
            node.line = BundleLine.of(node.line, origin)
        hoist_servers(tree, source)
        _spread_lists(tree, origin)
        _drop_keys(tree, source, is_bot)
        if is_bot:
            bundle.bots.append(Parsed(path, source, tree))
        else:
            bundle.shared = Parsed(path, source, tree)
    return bundle


def _drop_keys(tree: Node, source: Source, is_bot: bool) -> None:
    for key in list(tree.entries):
        if why := _NOT_FOR_A_BUNDLE.get(key) or (not is_bot and key not in SHARED_KEYS and _ONLY_SHARED_KEYS):
            source.report(tree.entries.pop(key).line, key, why)


def _spread_lists(node: Node, origin: Origin) -> None:
    """An override that is a list becomes one, or joins the list in which it stands."""
    for child in node.children:
        _spread_lists(child, origin)
    if isinstance(node.value, list):
        spread = ((item, _items(item, origin)) for item in node.value)
        node.value = [each for item, items in spread for each in ([item] if items is None else items)]
    for entry in node.entries.values():
        if (items := _items(entry, origin)) is not None:
            entry.value = items


def _items(node: Node, origin: Origin) -> list[Node] | None:
    reference = REFERENCE.fullmatch(node.value) if isinstance(node.value, str) else None
    name = reference and reference["name"]
    if not (name and name.startswith(OVERRIDES)):
        return None
    value = origin.overrides.get(name.removeprefix(OVERRIDES))
    if not isinstance(value, list):
        return None
    return [replace(node, value=each.replace("${", "$${"), variables=(name,)) for each in value]
