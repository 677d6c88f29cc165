"""Mistakes in the paths through a graph, and what each node can see of the others."""

from collections.abc import Iterable, Iterator
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import NamedTuple, TypeAlias

from botyard.common.names import suggest
from botyard.definitions.graphs import END, ERROR, GraphSpec
from botyard.definitions.tree import Location

Mistake: TypeAlias = tuple[Location, str]
"""With its place in the graph."""


class Edge(NamedTuple):
    key: Location
    to: str
    forks: bool = False
    """It leads into one of the node's branches."""


class Paths:
    """Every node must be of one kind."""

    def __init__(self, graph: GraphSpec) -> None:
        self._graph = graph
        self._edges = {name: list(_edges(graph, name)) for name in graph.nodes}
        self._edges[END] = []
        self._reached_from = cache(self._follow)
        self._within: dict[str, tuple[str, ...]] = {graph.first: ()}
        """The fan-outs that are open at each node, the innermost last."""

    def mistakes(self) -> list[Mistake]:
        """Of one sort only, as the later sorts would echo the earlier."""
        nesting, dead_ends = islice(self._nesting(), 1), islice(self._dead_ends(), 1)
        sorts = (self._targets(), self._pairs(), nesting, self._unreached(), self._cycles(), dead_ends)
        return next(filter(None, map(list, sorts)), [])

    def names_at(self, name: str) -> set[str]:
        """What a node's templates may use or, at the end, the output. The paths must have no mistakes."""
        nodes, within = self._graph.nodes, self._within.get(name, ())
        earlier = [each for each in nodes if name in self._reached_from(each)]
        return {
            *self._graph.inputs,
            *(each for each in earlier if self._lists(self._within[each]) <= self._lists(within)),
            *(nodes[fork].item for fork in self._lists(within)),
            *(ERROR for each in earlier if nodes[each].on_error),
        }

    def _lists(self, forks: Iterable[str]) -> set[str]:
        return {fork for fork in forks if self._graph.nodes[fork].for_each}

    def _follow(self, name: str) -> set[str]:
        found, frontier = set[str](), [name]
        while frontier:
            fresh = {edge.to for edge in self._edges[frontier.pop()]} - found
            found |= fresh
            frontier += fresh
        return found

    def _targets(self) -> Iterator[Mistake]:
        for name, edges in self._edges.items():
            for key, to, _ in edges:
                if to not in self._edges:
                    yield ("nodes", name, *key), f"there is no node '{to}'. {suggest(to, self._edges)}"

    def _pairs(self) -> Iterator[Mistake]:
        graph = self._graph
        forks = [name for name, node in graph.nodes.items() if node.forks]
        for name, node in graph.nodes.items():
            at = ("nodes", name, "fan_in")
            if node.fan_in is not None and node.fan_in not in forks:
                yield at, f"'{node.fan_in}' is not a fan_out or for_each node. {suggest(node.fan_in, forks)}"
            elif node.fan_in and (other := graph.fan_in_of(node.fan_in)) != name:
                yield at, f"'{other}' already gathers the branches of '{node.fan_in}'. Keep one of the two."
            elif node.forks and not graph.fan_in_of(name):
                yield at, f"nothing gathers its branches. Add a node with 'fan_in: {name}' below them."

    def _nesting(self) -> Iterator[Mistake]:
        nodes, frontier = self._graph.nodes, [self._graph.first]
        if nodes[self._graph.first].fan_in:
            yield ("nodes", self._graph.first), "a graph cannot begin with a fan-in."
        while frontier:
            name = frontier.pop(0)
            for key, to, forks in self._edges[name]:
                at = ("nodes", name, *key)
                within = (*self._within[name], name) if forks else self._within[name]
                gathers = nodes[to].fan_in if to in nodes else None
                if gathers and gathers not in within:
                    yield at, f"this reaches '{to}' without passing '{gathers}', so it could never complete."
                elif within and (to == END or gathers not in (None, within[-1])):
                    yield at, self._strays(within[-1], to)
                elif to not in self._within:
                    self._within[to] = within[:-1] if gathers else within
                    frontier.append(to)
                elif not gathers and self._within[to] != within:
                    yield at, f"'{to}' is reached both inside and outside a fan-out. Leave by its fan-in."

    def _strays(self, fork: str, to: str) -> str:
        fan_in = self._graph.fan_in_of(fork)
        return f"a branch of '{fork}' goes to '{to}', so '{fan_in}' could never complete. Go to '{fan_in}'."

    def _unreached(self) -> Iterator[Mistake]:
        for name in self._graph.nodes:
            if name not in self._within:
                yield ("nodes", name), "no path leads to this node. Point a 'next' or a case at it."

    def _cycles(self) -> Iterator[Mistake]:
        nodes = self._graph.nodes
        unbounded = {
            name: [to for key, to, _ in self._edges[name] if not node.max_visits or key == ("on_limit",)]
            for name, node in nodes.items()
        }
        try:
            TopologicalSorter(unbounded).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            advice = "Give one of its nodes a 'max_visits', with any 'on_limit' leading out of it."
            yield ("nodes", cycle[0]), f"the cycle {' → '.join(cycle)} has no bound. {advice}"

    def _dead_ends(self) -> Iterator[Mistake]:
        for name in self._graph.nodes:
            within = self._within[name]
            goal = self._graph.fan_in_of(within[-1]) if within else END
            if goal not in self._reached_from(name):
                yield ("nodes", name), f"no path leads from here to '{goal}', so it could never complete."


def _edges(graph: GraphSpec, name: str) -> Iterator[Edge]:
    node = graph.nodes[name]
    if node.fan_out:
        yield from (Edge(("fan_out", index), to, forks=True) for index, to in enumerate(node.fan_out))
    elif node.cases:
        yield from (Edge(("cases", case), to) for case, to in node.cases.items())
    else:
        yield Edge(("next",), graph.after(name), forks=node.forks)
    for key, to in {"else": node.otherwise, "on_error": node.on_error, "on_limit": node.on_limit}.items():
        if to is not None:
            yield Edge((key,), to)
