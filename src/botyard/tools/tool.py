"""A tool, and how one is made from a typed function."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, ParamSpec, Self, TypedDict, TypeVar, Unpack, get_args, overload

from botyard.common.names import suggest
from botyard.common.threads import in_thread
from botyard.common.words import PermissionClass
from botyard.definitions.agents import Binding
from botyard.tools.context import Scope, ToolContext
from botyard.tools.signature import Arguments, FunctionSignature, Signature

P = ParamSpec("P")
R = TypeVar("R")


class ToolOptions(TypedDict, total=False):
    """What `@tool(...)` accepts. Each is described on `Tool`."""

    name: str
    description: str
    permission: PermissionClass
    timeout_s: float
    aliases: tuple[str, ...]
    actions: Mapping[str, PermissionClass]
    actions_of: Callable[[Arguments], Iterable[str]]
    hosts_of: Callable[[Any, Arguments], Awaitable[Iterable[str]]]
    starts_from: Callable[[Any, Arguments], Awaitable[str]]
    asks: Callable[[Any, Arguments], Awaitable[str | None] | str | None]
    bound_as: Callable[[Any, Binding], Any]
    as_called: Callable[[Any, Any, Arguments], Any]
    guests: Mapping[str, bool]
    lasting: Callable[[Arguments], bool]
    contained: bool
    exclusive: bool
    outside_content: bool
    withheld: Callable[[Scope], str | None]
    forwards: bool


@dataclass(frozen=True, eq=False)
class Tool(Generic[P, R]):
    function: Callable[P, R]
    signature: Signature
    name: str
    description: str
    toolset: str = ""
    prefix: str = ""
    """What comes before the toolset in its id."""
    permission: PermissionClass = "write"
    timeout_s: float = 60
    aliases: tuple[str, ...] = ()
    """Other names for fences and policies."""
    actions: Mapping[str, PermissionClass] = field(default_factory=dict)
    """For a tool that does several things, the class of each. It replaces `permission`."""
    actions_of: Callable[[Arguments], Iterable[str]] = lambda arguments: [arguments["action"]]
    """Which of `actions` a call takes."""
    hosts_of: Callable[[Any, Arguments], Awaitable[Iterable[str]]] | None = None
    """The hosts that a call acts on, given its context. An approval holds only for those."""
    starts_from: Callable[[Any, Arguments], Awaitable[str]] | None = None
    """What else a call's meaning depends on, such as the open page. An approval holds only there."""
    asks: Callable[[Any, Arguments], Awaitable[str | None] | str | None] = lambda context, arguments: None
    """What an approver must be told, if the call needs a yes of its own whatever the permissions say."""
    bound_as: Callable[[Any, Binding], Any] = lambda tool, binding: tool
    """The tool as a binding makes it, where a grant changes what it is."""
    as_called: Callable[[Any, Any, Arguments], Any] = lambda tool, context, arguments: tool
    """The tool as a call makes it, if some actions are known only then. In `actions`, "" stands for those."""
    guests: Mapping[str, bool] = field(default_factory=dict)
    """Whether a guest may take an action, where that is not simply "if it is a read"."""
    lasting: Callable[[Arguments], bool] = lambda arguments: False
    """Whether a call sets up something that keeps acting, which outside content must not do unnoticed."""
    contained: bool = False
    """It changes only the bot's own things inside the yard."""
    exclusive: bool = False
    """Even its reads run one at a time, because each changes what the next one sees."""
    outside_content: bool = False
    """Its result may hold text that nobody in the yard wrote."""
    withheld: Callable[[Scope], str | None] = lambda scope: None
    """Why it cannot be used in a scope, if so."""
    forwards: bool = False
    """It only names another call, which is then checked and run in its place."""
    ceded: frozenset[str] = frozenset()
    """Names that mean one of the yard's own tools, and not this one."""
    has_namesake: bool = False
    """A server gave it the bare name of another tool."""
    other_aliases: tuple[str, ...] = ()
    """Those that it has in bindings which it did not come through."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.id):
            raise ValueError(f"the tool id '{self.id}' must be at most 64 of A-Z a-z 0-9 _ -")
        if not self.description:
            raise ValueError(f"the tool '{self.name}' needs a docstring, which tells the model what it does")
        for permission in (self.permission, *self.actions.values()):
            if permission not in get_args(PermissionClass):
                advice = suggest(permission, get_args(PermissionClass))
                raise ValueError(f"the tool '{self.name}' has the unknown class '{permission}'. {advice}")

    @property
    def id(self) -> str:
        return f"{self.prefix}{self.toolset}__{self.name}" if self.toolset else self.name

    @property
    def connects_as(self) -> str:
        """Whom a host is allowed for. The connections of an MCP server's tools cannot be told apart."""
        return f"{self.prefix}{self.toolset}" if self.prefix else self.id

    @property
    def summary(self) -> str:
        return self.description.splitlines()[0].split(". ")[0].rstrip(".")

    @property
    def names(self) -> tuple[str, ...]:
        """What fences and policies may call it, the most exact first."""
        return (self.id, *(name for name in (self.name, *self.aliases) if name not in self.ceded))

    @property
    def readings(self) -> list[tuple[str, ...]]:
        """A file's use of a shared name may or may not mean this tool, so the stricter reading counts."""
        own = [self.names, (self.id, *self.aliases)] if self.has_namesake else [self.names]
        return [*own, (*self.names, *self.other_aliases)] if self.other_aliases else own

    def classes(self, arguments: Arguments | None = None) -> dict[str, PermissionClass]:
        """The class of each action in a call or, with no arguments given, in any call."""
        if not self.actions:
            return {"": self.permission}
        taken = self.actions if arguments is None else self.actions_of(arguments)
        return {action: self.actions.get(action, self.permission) for action in taken}

    def as_payment(self) -> Self:
        """The same tool with the class `pay`, but for any actions that only read."""
        return replace(self, permission="pay", actions=as_payments(self.actions))

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def apply(self, context: ToolContext, arguments: Arguments) -> R:
        function: Callable[..., R] = self.function
        return function(**self.signature.with_context(arguments, context))

    async def run(self, context: ToolContext, arguments: Arguments) -> Any:
        """Call it without holding up other chats: a plain function gets a thread."""
        if inspect.iscoroutinefunction(self.function):
            result = self.apply(context, arguments)
        else:
            result = await in_thread(lambda: self.apply(context, arguments))
        return await result if inspect.isawaitable(result) else result


def as_payments(classes: Mapping[str, PermissionClass]) -> dict[str, PermissionClass]:
    return {action: "read" if each == "read" else "pay" for action, each in classes.items()}


@overload
def tool(function: Callable[P, R], /, **options: Unpack[ToolOptions]) -> Tool[P, R]: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(function: Callable[P, R] | None = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Make a tool of a typed function with a docstring. Its class is `write` unless `permission` is given."""
    if function is None:
        return lambda function: tool(function, **options)
    signature = FunctionSignature(function)
    defaults: ToolOptions = {"name": function.__name__, "description": signature.description}
    return Tool(function, signature, **(defaults | options))
