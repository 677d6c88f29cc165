"""The client's half of the Agent Client Protocol: what a coding agent tells us, and asks of us."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args

from acp import RequestError, schema

from botyard.common.logs import get_logger
from botyard.common.threads import in_thread
from botyard.connect.directories import real
from botyard.connect.settings import CodingAgentSpec, Step
from botyard.runtime.folders.disk import Disk
from botyard.runtime.folders.granted import OffLimits
from botyard.runtime.machines import wire

T = TypeVar("T")

LARGEST_FILE = 10_000_000
MOST_REFUSALS = 10
_ON_FILES = ("read", "search", "edit", "move", "delete")
_NAMING_A_PATH = ("path", "cwd", "dir", "directory")

log = get_logger(__name__)


@dataclass
class Turn:
    said: str = ""
    """Its end, if it is long, for that is where the conclusion is."""
    refused: list[str] = field(default_factory=list)
    steps: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What is known of each of the agent's tool calls. A request for leave need not repeat it."""


class Editor:
    def __init__(self, spec: CodingAgentSpec, listed: Path, directory: Path) -> None:
        """The agent works in `directory`, and may reach all of `listed`, which holds it."""
        usual = get_args(Step) if spec.sandbox else (*_ON_FILES, "think")
        self._allowed = usual if spec.allow is None else spec.allow
        self._sandboxed = spec.sandbox
        self._disk = Disk(listed, OffLimits(frozenset(), frozenset()))
        self._directory = directory
        self.turn: Turn | None = None
        """Between turns the agent is given leave for nothing, and what it says is dropped."""

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if not (turn := self.turn):
            return
        if isinstance(update, schema.AgentMessageChunk) and isinstance(
            update.content, schema.TextContentBlock
        ):
            turn.said = (turn.said + update.content.text)[-wire.LONGEST_TEXT :]
        elif isinstance(update, schema.ToolCallStart | schema.ToolCallProgress):
            _note(turn, update)
            if update.status in ("completed", "failed"):
                del turn.steps[update.tool_call_id]
            if isinstance(update, schema.ToolCallStart):
                log.info("  the agent: %r", update.title)
                turn.said = f"{turn.said.rstrip()}\n\n".lstrip()

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        """Never for always, or the agent would stop asking."""
        wanted = None
        if self.turn:
            step = _note(self.turn, tool_call)
            if objection := self._objection(step):
                self._refuse(step.get("title", "a step"), objection)
            wanted = "reject_once" if objection else "allow_once"
        if chosen := [option.option_id for option in options if option.kind == wanted]:
            return schema.RequestPermissionResponse(
                outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen[0])
            )
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def read_text_file(
        self, session_id: str, path: str, line: int | None = None, limit: int | None = None, **_: Any
    ) -> schema.ReadTextFileResponse:
        content = await self._on_disk("read", path, lambda inside: self._disk.read(inside, LARGEST_FILE))
        lines = content.splitlines(keepends=True)[max((line or 1) - 1, 0) :][:limit]
        try:
            return schema.ReadTextFileResponse(content=b"".join(lines).decode())
        except UnicodeDecodeError:
            raise RequestError(-32602, f"{path} is not text in UTF-8") from None

    async def write_text_file(
        self, session_id: str, path: str, content: str, **_: Any
    ) -> schema.WriteTextFileResponse:
        def write(inside: str) -> None:
            old = self._disk.status(inside)
            self._disk.write(inside, content.encode(), old.st_mode if old else None)

        await self._on_disk("edit", path, write)
        return schema.WriteTextFileResponse()

    async def _on_disk(self, kind: Step, path: str, work: Callable[[str], T]) -> T:
        found = real(path, self._directory)
        if objection := self._objection_to(kind, [found]) if self.turn else "no turn is running":
            self._refuse(f"{kind} {path}", objection)
            raise RequestError(-32602, f"Refused: {objection}")
        log.info("  the agent: %s %r", kind, str(found))
        try:
            return await in_thread(lambda: work(f"/{found.relative_to(self._disk.folder)}"))
        except FileNotFoundError:
            raise RequestError.resource_not_found(path) from None
        except OSError as error:
            raise RequestError(-32602, f"{path}: {error.strerror}") from None

    def _objection(self, step: dict[str, Any]) -> str:
        kind, paths = step.get("kind", "other"), [real(each, self._directory) for each in _paths(step)]
        if kind in _ON_FILES and not paths and not self._sandboxed:
            return "it does not say which files it is for"
        return self._objection_to(kind, paths)

    def _objection_to(self, kind: str, paths: list[Path]) -> str:
        if kind not in self._allowed:
            return f"the machine does not allow steps of the kind '{kind}'"
        inside = all(path.is_relative_to(self._disk.folder) for path in paths)
        return "" if inside else f"it is outside {self._disk.folder}"

    def _refuse(self, what: str, why: str) -> None:
        log.warning("  refused %r: %s", what, why)
        if self.turn and len(self.turn.refused) < MOST_REFUSALS:
            self.turn.refused.append(f"{what[:150]}: {why[:150]}")


def _note(
    turn: Turn, call: schema.ToolCallUpdate | schema.ToolCallStart | schema.ToolCallProgress
) -> dict[str, Any]:
    step = turn.steps.setdefault(call.tool_call_id, {})
    step |= call.model_dump(include={"title", "kind", "locations", "content", "raw_input"}, exclude_none=True)
    return step


def _paths(step: dict[str, Any]) -> Iterator[str]:
    """Its locations, its diffs, and those of its inputs that are named like paths."""
    for part in (*step.get("locations", ()), *step.get("content", ()), step.get("raw_input")):
        for key, value in part.items() if isinstance(part, dict) else ():
            if key.lower().endswith(_NAMING_A_PATH) and isinstance(value, str):
                yield value
