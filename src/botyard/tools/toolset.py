"""Groups of tools, and the yard's catalog of them."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any, ParamSpec, TypeAlias, TypeVar, Unpack, overload

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.common.secrets import redact
from botyard.tools.context import ToolError
from botyard.tools.imports import import_apart
from botyard.tools.tool import Tool, ToolOptions, tool

P = ParamSpec("P")
R = TypeVar("R")
AnyTool: TypeAlias = Tool[..., Any]


class Toolset:
    def __init__(self, tools: Iterable[AnyTool] = ()) -> None:
        self._tools: dict[str, AnyTool] = {}
        for each in tools:
            self.add(each)

    def add(self, function: Callable[P, R], /, **options: Unpack[ToolOptions]) -> Tool[P, R]:
        """Add a function or a tool. The options are those of `@tool`."""
        made = replace(function, **options) if isinstance(function, Tool) else tool(function, **options)
        if made.id in self._tools:
            raise ValueError(f"there are two tools named '{made.id}'")
        self._tools[made.id] = made
        return made

    @overload
    def tool(self, function: Callable[P, R], /) -> Tool[P, R]: ...
    @overload
    def tool(self, /, **options: Unpack[ToolOptions]) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
    def tool(self, function: Callable[P, R] | None = None, /, **options: Unpack[ToolOptions]) -> Any:
        """`@tool`, which also adds the tool to this set."""
        return self.add(function) if function else lambda function: self.add(function, **options)

    def named(self, toolset_id: str) -> "Toolset":
        return Toolset(replace(each, toolset=toolset_id) for each in self)

    def __iter__(self) -> Iterator[AnyTool]:
        return iter(self._tools.values())


class UnknownTool(ToolError):
    pass


def find_tool(name: str, tools: Iterable[AnyTool]) -> AnyTool:
    """The tool with that id, or the only one with that bare name or alias."""
    by_id = {each.id: each for each in tools}
    if name in by_id:
        return by_id[name]
    matches = [each for each in by_id.values() if name in each.names]
    if len(matches) > 1:
        raise UnknownTool(f"'{name}' could mean {' or '.join(each.id for each in matches)}. Use the full id.")
    if not matches:
        spellings = (
            by_id
            if "__" in name
            else (each.id if each.name in each.ceded else each.name for each in by_id.values())
        )
        raise UnknownTool(f"There is no tool '{name}'. {suggest(name, spellings)}")
    return matches[0]


def load_python_toolset(file: Path, *, apart: bool = False) -> Toolset:
    """Run a file, and take its `toolset` or else its tools. If `apart`, it shares no module beside it."""
    module = ModuleType(f"botyard_toolset_{abs(hash(file))}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # Dataclasses and pydantic look a class's module up.
    if apart:
        import_apart(module, file.parent)
    elif str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # So that it can import the files beside it.
    try:
        # Not imported: cached bytecode would hide an edit made within the same second.
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
        if isinstance(declared := getattr(module, "toolset", None), Toolset):
            return declared
        return Toolset(dict.fromkeys(each for each in vars(module).values() if isinstance(each, Tool)))
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)
        ]
        where = f"{file.name}, line {lines[-1]}" if lines else file.name
        raise BotyardError(redact(f"{where}: {type(error).__name__}: {error}")) from None
