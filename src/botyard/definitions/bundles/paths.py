"""Makes the paths that a harness wrote start at the yard, as all others do, and keeps them inside it."""

import os
import re
from pathlib import PurePosixPath

from botyard.definitions.bots import BotSpec
from botyard.definitions.bundles.origin import OVERRIDES, Origin, origin_of
from botyard.definitions.catalog import CatalogEntry
from botyard.definitions.mcp import McpSpec
from botyard.definitions.policies import Policy
from botyard.definitions.shapes import Shape
from botyard.definitions.source import Source
from botyard.definitions.tree import Node
from botyard.definitions.wasm import WasmSpec
from botyard.definitions.workspaces import GIT_INIT, ProviderSpec, TemplateSpec

_PATHS = {"folder": object, "skills": BotSpec, "python": CatalogEntry, "file": WasmSpec, "cwd": McpSpec}
"""The keys that hold a path, each with the mapping in which it does."""
_PROGRAMS = {"command": McpSpec, "programs": ProviderSpec}
"""Those that hold a program, which may also be one of the machine's."""
_REMOTE = re.compile(r"(?!file:)[^/]+:")
_ADVICE = "To name one of the yard's, make the whole path an override and set that."


def anchor_paths(node: Node, shape: Shape, source: Source) -> None:
    """For a tree that has been fitted."""
    keys = shape.keys if isinstance(node.value, dict) else None
    if keys is None:
        for child in node.children:
            anchor_paths(child, shape.item, source)
        return
    for key, entry in node.entries.items():
        anchor_paths(entry, keys[key].shape, source)
        for each in entry.value if isinstance(entry.value, list) else [entry]:
            if (origin := origin_of(each.line)) and isinstance(each.value, str) and not each.dropped:
                _anchor(each, each.value, shape.annotation, key, origin, source)


def _anchor(node: Node, text: str, holder: type, key: str, origin: Origin, source: Source) -> None:
    if not text or _is_the_operators(node, text, origin):
        return
    leaves = text.startswith(("/", "~")) or ".." in PurePosixPath(text).parts
    if holder is McpSpec and key == "args":
        # Absolute, because a server with grants runs in its granted folder.
        if not leaves and set(text) & set("./") and os.path.isfile(origin.folder / text):  # noqa: PTH113
            node.value = str(origin.folder.absolute() / text)
    elif holder is ProviderSpec and key == "folder":
        source.refuse(node, f"workspaces cannot be kept in a harness, which a sync replaces. {_ADVICE}")
    elif holder is TemplateSpec and key == "git":
        if text != GIT_INIT and not _REMOTE.match(text):
            source.refuse(node, f"the repository '{text}' is a folder outside the harness. {_ADVICE}")
    elif _is_path(text, holder, key):
        if leaves:
            source.refuse(node, f"the path '{text}' leaves the harness. {_ADVICE}")
        else:
            node.value = str(PurePosixPath(origin.prefix, text))


def _is_path(text: str, holder: type, key: str) -> bool:
    if holder is _PROGRAMS.get(key):
        return "/" in text and not text.startswith("/")
    if holder is Policy and key == "rego":
        return Policy(rego=text).rego_file is not None
    return key in _PATHS and issubclass(holder, _PATHS[key])


def _is_the_operators(node: Node, text: str, origin: Origin) -> bool:
    """Whether all of it is an override that was set in this yard."""
    chosen = (origin.overrides.get(name) for name in origin.chosen if node.variables == (OVERRIDES + name,))
    return any(text in value if isinstance(value, list) else text == value for value in chosen)
