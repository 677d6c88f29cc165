"""What a harness can reach, as facts that can be compared. None of its code is run to find them."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from botyard.common.secrets import redact
from botyard.common.words import Role, Surface
from botyard.definitions.bundles.layout import definition_files
from botyard.definitions.bundles.origin import OVERRIDES, Text, origin_of
from botyard.definitions.bundles.reading import Bundle
from botyard.definitions.files import is_scenario_file, read_text
from botyard.definitions.parsing import parse
from botyard.definitions.pasted import hoist_servers
from botyard.definitions.problems import Unreadable
from botyard.definitions.source import Source
from botyard.definitions.variables import REFERENCE
from botyard.policy.reach import findings
from botyard.policy.toolbox import toolbox_for
from botyard.resources.harnesses.merging import THEIRS, files_in
from botyard.resources.view import Checked
from botyard.tools import Listing, Scope

CODE = "Code and data"
VARIABLES = "Environment variables and credentials that it reads"
SETTINGS = "Settings in "

_PROSE = re.compile(r"(agents\.[\w-]+\.)?(instructions|description|examples|operations\..*)")
"""All that is left out, so a new key of a bot file is shown without being named here."""
_ABRIDGED = re.compile(r"(?!catalog\.|.*\.(with|env)\.).*\.(prompt|text|session|judge|description)")
_LONGEST_PROSE = 100


class Fact(NamedTuple):
    heading: str
    label: str
    item: str


def facts_of(loaded: Checked, name: str) -> list[Fact]:
    """Those of the harness's own files, and of every agent, since the yard's may gain by it."""
    bundle = loaded.definitions.bundles.get(name)
    own = sorted(_of_files(bundle), key=lambda fact: fact.heading) if bundle else []
    return list(dict.fromkeys([*own, *sorted(_of_agents(loaded))]))


def widened(before: list[Fact], after: list[Fact]) -> list[Fact]:
    """Taking a setting away counts too, as it may have been a limit."""
    old, headings, labels = set(before), {each.heading for each in after}, {each[:2] for each in after}
    unset = (
        each._replace(item="(no longer set)")
        for each in before
        if each.heading.startswith(SETTINGS) and each.heading in headings and each[:2] not in labels
    )
    return list(dict.fromkeys([*(each for each in after if each not in old), *unset]))


def as_text(facts: Iterable[Fact]) -> str:
    grouped: dict[str, dict[str, list[str]]] = {}
    for heading, label, item in facts:
        grouped.setdefault(heading, {}).setdefault(label, []).append(item)
    lines = []
    for heading, labels in grouped.items():
        lines.append(one_line(heading))
        lines += [f"  {one_line(label)}: {one_line(', '.join(items))}" for label, items in labels.items()]
    return "\n".join(lines)


def one_line(text: str) -> str:
    """So that an author's text cannot pass for another line, or hide one."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in " ".join(text.split()))


def _of_agents(loaded: Checked) -> Iterator[Fact]:
    for bot in (file.spec for file in loaded.definitions.bots.values()):
        for agent_id, agent in bot.roster.items():
            heading = f"The bot {bot.id}" if agent_id == bot.id else f"The bot {bot.id}'s agent {agent_id}"
            yield Fact(heading, "Posture", agent.posture)
            for surface in Surface:
                scope = Scope(bot, agent_id, surface, Role.OWNER, kind=surface.value)
                toolbox = toolbox_for(scope, loaded.catalog, lambda mount: Listing(problem="not started"))
                for each in findings(scope, toolbox, loaded.catalog):
                    tool = f"{each.tool} ({each.condition})".removesuffix(" ()")
                    yield Fact(heading, f"can {each.can} {redact(each.what.replace('`', ''))}", tool)


def _of_files(bundle: Bundle) -> Iterator[Fact]:
    facts: list[Fact] = []
    for path, _, loaded in filter(None, [*bundle.bots, bundle.shared]):
        origin = origin_of(loaded.line)
        assert origin
        with suppress(Unreadable):
            # As it is written, because the loaded tree has the variables' values in it.
            tree = parse(read_text(path), Source(""))
            hoist_servers(tree, Source(""))
            file = path.relative_to(bundle.folder).as_posix()
            host = "" if path.parent != bundle.folder else f", for {bundle.lock.into or 'the default bot'}"
            facts += _settings(f"{SETTINGS}{file}{host}", "", tree.settle(), origin.overrides)
    yield from facts
    if digest := _digest(bundle, facts):
        yield Fact(CODE, "Digest", digest)


def _settings(heading: str, at: str, value: Any, overrides: Mapping[str, Text]) -> Iterator[Fact]:
    if isinstance(value, dict) and value:
        yield from _remarks(at, value, overrides)
        if re.fullmatch(r"graphs\.[^.]+\.nodes", at):  # Their order decides what a question guards.
            yield Fact(heading, at, " → ".join(value))
        for key, each in value.items():
            yield from _settings(heading, f"{at}.{key}" if at else key, each, overrides)
    elif isinstance(value, list) and value and not at.endswith(".args"):
        for number, each in enumerate(value, 1):
            if isinstance(each, dict) and isinstance(name := each.get("id"), str):
                yield from _settings(heading, at, name, overrides)
                rest = {key: part for key, part in each.items() if key != "id"}
                yield from _settings(heading, f"{at}.{name}", rest, overrides) if rest else ()
            else:
                yield from _settings(
                    heading, f"{at}.{number}" if isinstance(each, dict) else at, each, overrides
                )
    else:
        for reference in (each for text in _texts(value) for each in REFERENCE.finditer(text)):
            if reference["name"] and not reference["name"].startswith(OVERRIDES):
                yield Fact(VARIABLES, reference["name"], f"in {at}")
        text = _shown(value, overrides)
        if _ABRIDGED.fullmatch(at) and len(text) > _LONGEST_PROSE:
            text = f"{text[:_LONGEST_PROSE]}… ({_hashed(text)})"
        if not _PROSE.fullmatch(at):
            yield Fact(heading, at, text)


def _remarks(at: str, mapping: dict[str, Any], overrides: Mapping[str, Text]) -> Iterator[Fact]:
    """What a setting means, where that is graver than it looks."""
    shown = {key: _shown(value, overrides) for key, value in mapping.items()}
    if re.fullmatch(r"catalog\.[^.]+", at) and "python" in shown:
        yield Fact(CODE, "Python that runs in the yard as trusted code, and can do anything", shown["python"])
    if re.fullmatch(r"catalog\.[^.]+\.mcp", at) and "command" in shown:
        yield Fact(
            CODE, "MCP servers that run on this machine", f"{shown['command']} {shown.get('args', '')}"
        )
    # An api_key that comes out empty is as good as none.
    if "base_url" in shown and ("${" in str(mapping.get("api_key")) or not mapping.get("api_key")):
        yield Fact(VARIABLES, "The provider's usual key, if it has no other", f"sent to {shown['base_url']}")


def _texts(value: Any) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else [str(value)]


def _shown(value: Any, overrides: Mapping[str, Text]) -> str:
    def filled(reference: re.Match[str]) -> str:
        name = reference["name"] or ""
        if not name.startswith(OVERRIDES):
            return reference[0]
        return " ".join(_texts(overrides.get(name.removeprefix(OVERRIDES)) or reference["default"] or ""))

    if value is None:
        return "(default)"
    return REFERENCE.sub(filled, " ".join(_texts(value or ""))) or "(empty)"


def _digest(bundle: Bundle, facts: list[Fact]) -> str:
    """Any file may be run, whatever its ending, if a setting names it."""
    defining, named = set(definition_files(bundle.folder)), "\n".join(each.item for each in facts)
    digests = [
        (name, file.digest)
        for name, file in files_in(bundle.folder).items()
        if file.path.name in named
        or not (file.path in defining or is_scenario_file(file.path) or name.endswith((".md", THEIRS)))
    ]
    return _hashed(repr(digests)) if digests else ""


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
