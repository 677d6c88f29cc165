"""Mistakes in a graph that can be found without knowing the tools."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.templates import TemplateError, check_expression, check_template
from botyard.definitions.bots import BotSpec
from botyard.definitions.graph_paths import Mistake, Paths
from botyard.definitions.graphs import END, ERROR, GraphSpec, NodeKind, NodeSpec, case_key
from botyard.definitions.tree import Location

_RESERVED = {END, ERROR, "true", "false", "none", "True", "False", "None", "not", "self", "loop"}
_GUARDS = {"on_error", "max_visits", "on_limit"}
_ONWARD = {"next", "cases", "else"}
_FORKING = {"at_once", "keep_going", *_GUARDS}
_KEYS: dict[NodeKind, set[str]] = {
    "agent": {"prompt", "tools", "json", *_ONWARD, *_GUARDS},
    "tool": {"with", "json", *_ONWARD, *_GUARDS},
    "graph": {"with", *_ONWARD, *_GUARDS},
    "question": {"choices", "timeout", *_ONWARD, *_GUARDS},
    "branch": {"cases", "else", *_GUARDS},
    "fan_out": _FORKING,
    "for_each": {"as", "next", *_FORKING},
    "fan_in": {"next"},
}
"""What each kind of node may have besides its own key."""


def graph_mistakes(graph: GraphSpec, bot: BotSpec) -> Iterator[Mistake]:
    yield from _names(graph)
    if unsound := [
        (("nodes", name, *at), why) for name, node in graph.nodes.items() for at, why in _keys(node)
    ]:
        yield from unsound
        return
    paths = Paths(graph)
    astray = paths.mistakes()
    yield from astray
    for name, node in graph.nodes.items():
        known = None if astray else paths.names_at(name)
        for at, why in (*_references(node, bot), *_templates(node, known)):
            yield ("nodes", name, *at), why
    yield from _template(("output",), check_template, graph.output, None if astray else paths.names_at(END))


def nested_in(graph: GraphSpec, saved: Mapping[str, GraphSpec]) -> dict[str, GraphSpec]:
    """The saved graphs that it may run, at any depth."""
    found: dict[str, GraphSpec] = {}
    wanted = graph.nested
    while wanted:
        if (name := wanted.pop()) in saved and name not in found:
            found[name] = saved[name]
            wanted += saved[name].nested
    return found


def argument_mistakes(
    owner: str, given: Collection[str], known: Collection[str], required: Collection[str]
) -> Iterator[Mistake]:
    unknown = [name for name in given if name not in known]
    for name in unknown:
        yield ("with", name), f"{owner} takes no '{name}'. {suggest(name, known)}"
    if not unknown and (missing := [name for name in required if name not in given]):
        yield ("with",), f"{owner} needs {', '.join(map(repr, missing))} under 'with'."


def _names(graph: GraphSpec) -> Iterator[Mistake]:
    names: list[tuple[Location, str]] = [(("inputs", name), name) for name in graph.inputs]
    names += [(("nodes", name), name) for name in graph.nodes]
    items = {node.item: name for name, node in graph.nodes.items() if node.for_each}
    names += [(("nodes", name, "as"), item) for item, name in items.items()]
    taken = set(_RESERVED)
    for at, name in names:
        if name in taken:
            yield at, f"'{name}' already means something else in this graph. Choose another name."
        taken.add(name)
    for name, declared in graph.inputs.items():
        try:
            if not declared.required:
                declared.read(name, declared.default)
        except BotyardError:
            yield ("inputs", name, "default"), f"this is not of the type {declared.type}."


def _keys(node: NodeSpec) -> Iterator[Mistake]:
    if not node.kinds:
        yield (), f"a node needs one of: prompt, {', '.join(list(_KEYS)[1:])}."
        return
    if len(node.kinds) > 1:
        yield (), f"a node does one thing, and this is both {' and '.join(node.kinds)}. Make it two nodes."
        return
    written = node.model_dump(by_alias=True, exclude_unset=True)
    for key in (key for key in written if key not in {node.kind, *_KEYS[node.kind]}):
        yield (key,), f"this is not for a node of the kind '{node.kind}'."
    needs = {"agent": "prompt", "branch": "cases", "else": "cases", "on_limit": "max_visits"}
    for key, needed in needs.items():
        if key in written and not written.get(needed):
            yield (key,), f"this needs '{needed}' beside it."
    if node.next and node.cases:
        yield ("next",), "'cases' already says where to go. For any other result, write 'else'."
    if len(set(map(case_key, node.cases))) < len(node.cases):
        yield ("cases",), "two of these match the same result. Keep one."
    if node.fan_out and len(set(node.fan_out)) < len(node.fan_out):
        yield ("fan_out",), "a branch is listed twice. To repeat one, use 'for_each'."


def _references(node: NodeSpec, bot: BotSpec) -> Iterator[Mistake]:
    if node.agent and node.agent not in bot.roster:
        yield ("agent",), f"unknown agent '{node.agent}'. {suggest(node.agent, bot.roster)}"
    if node.graph is None:
        return
    if (nested := bot.graphs.get(node.graph)) is None:
        yield ("graph",), f"unknown graph '{node.graph}'. {suggest(node.graph, bot.graphs)}"
    elif node.graph in nested_in(nested, bot.graphs):
        yield ("graph",), f"'{node.graph}' runs itself. To repeat work, use a cycle with 'max_visits'."
    else:
        required = [name for name, each in nested.inputs.items() if each.required]
        yield from argument_mistakes(node.graph, node.arguments, nested.inputs, required)


def _templates(node: NodeSpec, known: set[str] | None) -> Iterator[Mistake]:
    for key in ("prompt", "question", "choices"):
        yield from _template((key,), check_template, getattr(node, key), known)
    for key in ("branch", "for_each"):
        yield from _template((key,), check_expression, getattr(node, key), known)
    for name, value in node.arguments.items():
        yield from _template(("with", name), check_template, value, known)


def _template(
    at: Location, check: Callable[[Any], set[str]], source: Any, known: set[str] | None
) -> Iterator[Mistake]:
    try:
        used = set() if source is None else check(source)
    except TemplateError as error:
        yield at, str(error)
        return
    if known is not None:
        for name in sorted(used - known):
            yield at, f"no input or earlier node gives '{name}' here. {suggest(name, known)}"
