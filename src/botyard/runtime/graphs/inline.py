"""Graphs that a model writes."""

from functools import partial
from textwrap import dedent

from botyard.common.errors import BotyardError
from botyard.definitions.bots import BotSpec
from botyard.definitions.fitting import Fitter
from botyard.definitions.graph_checks import graph_mistakes
from botyard.definitions.graphs import GraphSpec
from botyard.definitions.parsing import parse
from botyard.definitions.problems import Unreadable, in_order
from botyard.definitions.shapes import Shape
from botyard.definitions.source import Source
from botyard.definitions.tree import Node
from botyard.definitions.validation import validate
from botyard.policy.toolbox import Toolbox
from botyard.runtime.graphs.tools import reachable, tool_mistakes

LONGEST = 20_000
"""In characters, with aliases expanded."""
MOST_SHOWN = 10

FORMAT = """\
inputs: {topic: What to study}   # optional; filled from `input`
nodes:                           # run from the top down; a node's name stands for its result
  links: {prompt: "List 3 URLs on {{ topic }}", json: true}   # optional: agent, tools
  each: {for_each: links, as: url}      # or {fan_out: [NODE, NODE]}; optional: at_once, keep_going
  page: {tool: web_fetch, with: {url: "{{ url }}"}}
  pages: {fan_in: each}                 # the list of each branch's last result
  draft: {prompt: "Sum up {{ pages }}", max_visits: 3}        # a cycle needs max_visits
  ok: {question: "Is this good? {{ draft }}", cases: {yes: end, no: draft}}
output: "{{ draft }}"            # default: the last result
# Also: {branch: EXPRESSION, cases: {...}, else: NODE}, {graph: ID, with: {...}}, next: NODE, on_error: NODE.
# Templates are Jinja, and must be in quotes."""


def read_inline(text: str, bot: BotSpec, toolbox: Toolbox) -> GraphSpec:
    """It gets the checks of a saved graph, against the caller's tools. `${NAME}` is only text in it."""
    source = Source("yaml")
    try:
        tree = _parse(dedent(text), source)
    except Unreadable as error:
        source.report(error.line, "", error.message)
    else:
        Fitter(source, None, ()).fit(tree, Shape(GraphSpec))
        if (graph := validate(tree, GraphSpec, source, "")) and not source.problems:
            _check(graph, tree, source, bot, toolbox)
            if not source.problems:
                return graph
    mistakes = "\n".join(map(str, in_order(source.problems)[:MOST_SHOWN]))
    raise BotyardError(f"Nothing ran, as the graph has mistakes:\n{mistakes}\n\nThe format:\n{FORMAT}")


def _parse(text: str, source: Source) -> Node:
    too_long = Unreadable(None, f"it is over the limit of {LONGEST:,} characters. Pass long texts as input.")
    if len(text) > LONGEST:
        raise too_long
    if "nodes" not in text:
        raise Unreadable(1, "'nodes' is missing.")
    tree = parse(text, source)
    if sum(len(node.value) if isinstance(node.value, str) else 1 for node in tree.walk()) > LONGEST:
        raise too_long
    return tree


def _check(graph: GraphSpec, tree: Node, source: Source, bot: BotSpec, toolbox: Toolbox) -> None:
    mistakes = [*graph_mistakes(graph, bot), *tool_mistakes(graph, partial(reachable, toolbox))]
    if "system__ask_user" not in toolbox.reachable:
        asking = (name for name, node in graph.nodes.items() if node.question)
        mistakes += [
            (("nodes", name), "a question needs ask_user, which you do not have.") for name in asking
        ]
    for at, why in mistakes:
        node = tree.trail(at)[-1]
        source.report(node.line, node.where, why)
