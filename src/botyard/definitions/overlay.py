"""What is loaded besides the files. It joins their trees before validation, so the same checks apply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from botyard.definitions.bundles.origin import BundleLine
from botyard.definitions.files import DEFAULT_NAMES
from botyard.definitions.problems import Problem
from botyard.definitions.source import Source
from botyard.definitions.tree import Node, item_name
from botyard.definitions.variables import filled_text

DATABASE = "the database"
YARD = ""
"""Stands for the bot of what belongs to the whole yard, and is loaded with bot.yaml."""

_STORED = 0
"""The line of what no file has."""


class Fragment(NamedTuple):
    """Entries for the mapping, or items for the list, at some keys of a bot. With no keys, a whole bot."""

    bot: str
    at: tuple[str, ...]
    value: Any


@dataclass(frozen=True)
class Overlay:
    fragments: Sequence[Fragment] = ()
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
    drafts: Mapping[Path, str | None] = field(default_factory=dict, repr=False)
    """Texts to read in place of files. None leaves a file out."""
    harnesses: Mapping[str, Path | None] = field(default_factory=dict)
    """Folders to read in place of harnesses' own, by name. None leaves a harness out."""


class Parsed(NamedTuple):
    path: Path
    source: Source
    tree: Node


def add_stored(
    files: list[Parsed], fragments: Sequence[Fragment], env: Mapping[str, str], problems: list[Problem]
) -> list[Parsed]:
    """A file comes first: a fragment that it also defines, or has no place for, is only warned of."""
    bots = list(files)
    trees = {name: file.tree for file in files for name in names_of(file, env)}
    for bot, at, value in sorted(fragments, key=lambda fragment: len(fragment.at)):
        if at:
            reason = _add(Node.of(value, _STORED), trees.get(bot), at)
        elif bot in trees:
            reason = "a file defines it too"
        else:
            bots.append(Parsed(Path(bot), Source(bot, problems), Node.of(value, _STORED)))
            trees |= dict.fromkeys(names_of(bots[-1], env), bots[-1].tree)
            reason = None
        if reason:
            where = ".".join(filter(None, [bot, *at, *map(item_name, value if at else ())]))
            message = f"this is ignored, because {reason}. `botyard resource delete` removes it."
            problems.append(Problem.at(DATABASE, None, where, message, warning=True))
    return bots


def located(problem: Problem) -> Problem:
    """So that nobody looks in a file for what the database or a harness holds."""
    if isinstance(problem.line, BundleLine):
        return replace(problem, file=problem.line.origin.file, line=int(problem.line))
    stored = problem.line == _STORED
    return replace(problem, file=f"{problem.file} (in {DATABASE})", line=None) if stored else problem


def names_of(bot: Parsed, env: Mapping[str, str]) -> Iterator[str]:
    yield filled_text(bot.tree.find(("id",)), env) or bot.path.stem
    if earlier := filled_text(bot.tree.find(("renamed_from",)), env):
        yield earlier
    if bot.source.name in DEFAULT_NAMES:
        yield YARD


def _add(addition: Node, tree: Node | None, at: tuple[str, ...]) -> str | None:
    """Returns why not, if it was not added."""
    if tree and at[0] == "workspaces":  # Unlike an agent, it is there without being written.
        tree.entries.setdefault(at[0], Node.of({}, _STORED))
    holder = tree.find(at[:-1]) if tree else None
    if holder is None:
        return "what it belongs to is gone"
    if holder.value is None:
        holder.value = {}
    written = holder.entries.get(at[-1])
    if written is None or written.value is None:
        holder.entries[at[-1]] = addition
    elif isinstance(addition.value, list):
        items = written.value if isinstance(written.value, list) else [written.copy()]
        if {item_name(each.settle()) for each in items} & set(map(item_name, addition.settle())):
            return "a file defines it too"
        written.value = [*items, *addition.value]
    elif written.entries.keys() & addition.entries.keys():
        return "a file defines it too"
    else:
        written.entries.update(addition.entries)
    return None
