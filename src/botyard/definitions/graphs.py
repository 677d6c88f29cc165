"""What a bot file may say about graphs."""

from datetime import timedelta
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import Field, PositiveInt, TypeAdapter, ValidationError, field_serializer

from botyard.common.durations import spell_duration
from botyard.common.errors import BotyardError
from botyard.definitions.fields import Duration, Id, Many, Matching, Spec, short_for

END = "end"
"""The target that finishes a graph."""
ERROR = "error"
"""In a template, the latest failure that an `on_error` caught."""
MOST_NODES = 100
MOST_BRANCHES = 100
MOST_CHOICES = 10

Name: TypeAlias = Annotated[
    str, Matching(r"[A-Za-z][A-Za-z0-9_]{0,39}", "cannot be used in a template: use letters, digits and _")
]
NodeKind: TypeAlias = Literal[
    "tool", "question", "branch", "fan_out", "for_each", "fan_in", "graph", "agent", "prompt"
]

_TYPES: dict[str, Any] = {
    "any": Any,
    "text": Annotated[str, Field(coerce_numbers_to_str=True)],
    "number": int | Annotated[float, Field(allow_inf_nan=False)],
    "boolean": bool,
    "list": list[Any],
    "mapping": dict[str, Any],
}


class InputSpec(Spec):
    description: str = ""
    type: Literal["any", "text", "number", "boolean", "list", "mapping"] = "any"
    default: Any = None
    """Without one, the input is required."""

    @property
    def required(self) -> bool:
        return "default" not in self.model_fields_set

    def read(self, name: str, value: Any) -> Any:
        """The value as its type. A list or a mapping may come as JSON text."""
        adapter = TypeAdapter[Any](_TYPES[self.type])
        is_json = isinstance(value, str) and self.type in ("list", "mapping")
        try:
            return adapter.validate_json(value) if is_json else adapter.validate_python(value)
        except ValidationError:
            raise BotyardError(f"The input '{name}' must be of the type {self.type}.") from None


class NodeSpec(Spec):
    """One step. Its name stands for its result in later templates."""

    prompt: str | None = None
    """A task for an agent."""
    agent: Id | None = None
    """Who gets the prompt. Default: the agent that runs the graph."""
    tools: Many[str] | None = None
    """The only tools that the agent may use here."""
    tool: str | None = Field(None, min_length=1)
    """A tool to call, with no model."""
    graph: Id | None = None
    """Another of the bot's graphs to run."""
    arguments: dict[str, Any] = Field({}, alias="with")
    """The tool's arguments, or the graph's inputs."""
    is_json: bool = Field(False, alias="json")
    """Read the result as JSON, so that templates can pick its parts."""

    question: str | None = None
    """What to ask the person."""
    choices: Many[str] = Field([], max_length=MOST_CHOICES)
    """Shown as buttons. Default: the keys of `cases`."""
    timeout: Duration | None = None
    """The question fails if it is not answered in this time."""

    branch: str | None = None
    """An expression, whose value picks one of `cases`."""
    fan_out: Many[str] | None = Field(None, min_length=1)
    """The first node of each branch to run side by side."""
    for_each: str | None = None
    """An expression that gives a list. The nodes from here to the fan-in run for each item."""
    item: Name = Field("item", alias="as")
    """The item's name in templates."""
    at_once: int = Field(5, ge=1, le=20)
    """The most branches that run at one time."""
    keep_going: bool = False
    """A branch that fails gives `{error: WHY}`, and the others carry on."""
    fan_in: str | None = None
    """The fan-out whose branches this waits for."""

    next: str | None = None
    """A node, or `end`. Default: the node below."""
    cases: dict[str, str] = {}
    """Where to go for each result."""
    otherwise: str | None = Field(None, alias="else")
    """Where to go if no case matches. Default: a question is asked again, and any other node fails."""
    on_error: str | None = None
    """Where to go if the node fails. Default: the run fails."""
    max_visits: PositiveInt | None = None
    """How often the node may run. Every cycle needs one."""
    on_limit: str | None = None
    """Where to go in place of a visit too many. Default: the run fails."""

    @property
    def kinds(self) -> list[NodeKind]:
        """A sound node has one."""
        written = [kind for kind in get_args(NodeKind) if getattr(self, kind) is not None]
        return list(dict.fromkeys("agent" if kind == "prompt" else kind for kind in written))

    @property
    def kind(self) -> NodeKind:
        return self.kinds[0]

    @property
    def forks(self) -> bool:
        return self.kind in ("fan_out", "for_each")

    @field_serializer("timeout")
    def _spelled(self, timeout: timedelta | None) -> str | None:
        return None if timeout is None else spell_duration(timeout)


class GraphSpec(Spec):
    """A workflow."""

    description: str = ""
    """One line, by which agents choose this graph."""
    inputs: dict[Name, Annotated[InputSpec, short_for("description")]] = {}
    nodes: dict[Name, Annotated[NodeSpec, short_for("prompt")]] = Field(min_length=1, max_length=MOST_NODES)
    """They run from the top down, unless one says where to go."""
    output: Any = None
    """A template, or a mapping of them. Default: the last node's result."""

    @property
    def first(self) -> str:
        return next(iter(self.nodes))

    @property
    def nested(self) -> list[str]:
        return [node.graph for node in self.nodes.values() if node.graph]

    def after(self, name: str) -> str:
        """Where a node leads by default. A branch of a fan-out ends where its neighbour begins."""
        if written := self.nodes[name].next:
            return written
        names = [*self.nodes, END]
        below = names[names.index(name) + 1]
        forks = (fork for fork, node in self.nodes.items() if below in (node.fan_out or ()))
        return next(filter(None, map(self.fan_in_of, forks)), below)

    def fan_in_of(self, fork: str) -> str | None:
        return next((name for name, node in self.nodes.items() if node.fan_in == fork), None)


def case_key(text: str) -> str:
    """`Yes.`, `**yes**` and `true` are all one case."""
    word = text.strip(" \t\r\n.!*`'\"").casefold()
    return {"true": "yes", "false": "no"}.get(word, word)
