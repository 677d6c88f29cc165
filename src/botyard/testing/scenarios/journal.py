"""Keeps the account of a scenario: the whole conversation, and what followed from the latest action."""

import json
import logging
from contextlib import suppress

from pydantic_core import to_jsonable_python

from botyard.common.words import Address
from botyard.store import Transaction
from botyard.store.records import Call, Event
from botyard.testing.scenarios.observed import Approval, Observed, Posted, Remark, Use
from botyard.tools import AnyTool, ToolError, UnknownTool, find_tool


class Journal(logging.Handler):
    """As a log handler, it puts the runtime's warnings where they happened."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.conversation: list[Remark | Posted | Use] = []
        self.seen = Observed()
        self.workspace: str | None = None
        """The id of the newest."""
        self._started: dict[int, str] = {}
        self._waits: list[str] = []

    def begin(self) -> None:
        self.seen, self._waits = Observed(), []

    def note(self, who: str, text: str) -> None:
        self.conversation.append(Remark(who, text))

    def emit(self, record: logging.LogRecord) -> None:
        self.note("log", record.getMessage())

    def posted(self, post: Posted) -> None:
        self.conversation.append(post)
        self.seen.posts.append(post)

    def posts(self) -> list[Posted]:
        return [each for each in self.conversation if isinstance(each, Posted)]

    def hear(self, event: Event) -> None:
        if event.kind == "wait.opened" and event.details["of"] == "approval":
            self._waits.append(event.details["wait"])
        elif event.kind == "workspace.created":
            self.workspace = event.details["workspace"]
        elif event.kind == "call.started":
            self._started[event.details["call"]] = event.details["tool"]
            self._add(Use(event.details["call"], event.details["tool"], ran=True))
        elif event.kind == "call.finished":
            call = event.details["call"]
            if call not in self._started:
                self._add(Use(call))
            elif all(use.call_id != call for use in self.seen.uses):
                self._add(Use(call, self._started[call], ran=True, began_earlier=True))

    def complete(self, tx: Transaction, tools: list[AnyTool], chat: Address | None) -> None:
        """Events carry no text, so the rest is read from the store."""
        for use in self.seen.uses:
            use.call = tx.calls.get(use.call_id)
            use.tool = use.tool or _meant(use.call, tools)
            if use.ran:
                with suppress(ToolError):
                    valid = find_tool(use.tool, tools).signature.validate(json.dumps(use.arguments))
                    use.received = to_jsonable_python(valid, fallback=str)
        self.seen.approvals = [
            Approval(wait.details["tool"], json.loads(wait.details["arguments"]))
            for wait in map(tx.waits.get, self._waits)
        ]
        conversation = tx.conversations.chat_at(chat) if chat else None
        self.seen.agent = conversation.agent if conversation else None

    def _add(self, use: Use) -> None:
        self.seen.uses.append(use)
        self.conversation.append(use)


def _meant(call: Call, tools: list[AnyTool]) -> str:
    """The id of the tool that a refused call was for."""
    with suppress(UnknownTool):
        tool = find_tool(call.name, tools)
        if tool.forwards:
            with suppress(UnknownTool, ValueError, KeyError, TypeError):
                return find_tool(json.loads(call.arguments)["tool_name"], tools).id
        return tool.id
    return ""
