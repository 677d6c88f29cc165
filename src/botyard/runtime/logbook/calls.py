"""The lines of one call: what was asked, decided and waited for, and what came of it."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo

from botyard.runtime.graphs.commands import NODE
from botyard.runtime.logbook.lines import Kind, Line
from botyard.runtime.sessions.overview import describe_wait
from botyard.runtime.sessions.reporting import in_brief
from botyard.store import Transaction
from botyard.store.records import Call, Input, Ruling, Wait
from botyard.store.stretches import Stretch

_DECISIONS = {"approve": "Approved", "always": "Approved for always", "deny": "Denied"}
_RULINGS = {"allow": "allows it", "ask": "requires approval", "deny": "denies it"}


class CallReader:
    def __init__(self, tx: Transaction, stretch: Stretch, zone: tzinfo | None, held: Collection[int]) -> None:
        self._tx, self._stretch, self._zone, self._held = tx, stretch, zone, held
        self._tasks = stretch.tasks()

    def lines(self, call: Call, at: datetime) -> Iterator[Line]:
        waits = self._stretch.waits[call.id]
        yield Line(f"call {call.id}", "call", at, call.name, call.arguments, _standing(call, waits))
        yield from map(_ruled, self._stretch.rulings[call.id])
        for wait in waits:
            described, took_s = (
                describe_wait(self._tx, wait, self._zone),
                _span(wait.created_at, wait.ended_at),
            )
            mark = "" if wait.state == "ended" else wait.state
            yield Line(f"wait {wait.id}", "wait", wait.created_at, call.name, described, mark, took_s)
            yield from map(self._child, self._tasks.get(wait.id, ()))
            if wait.ended_by:
                text = f"{_DECISIONS.get(wait.decision, 'Answered')} by {wait.ended_by}"
                yield Line(f"ended {wait.id}", "ruling", wait.ended_at, call.name, text)
        if call.state == "done":
            kind: Kind = "error" if call.is_error else "result"
            line = Line(f"result {call.id}", kind, call.ended_at, call.name, call.result)
            yield with_images(
                replace(line, took_s=_span(call.started_at, call.ended_at)), call.images, self._held
            )
            yield from self._sessions_begun(call)

    def _child(self, task: Input) -> Line:
        child, node = self._tx.conversations.get(task.conversation_id), node_of(task)
        name, text = f"node {node}" if node else child.agent, task_of(task)
        return Line(
            f"task {task.id}", "child", task.created_at, name, in_brief(text), child.status, leads_to=child.id
        )

    def _sessions_begun(self, call: Call) -> Iterator[Line]:
        """Only the result says which session a call began."""
        if (call.tool or call.name).endswith("start_session") and not call.is_error:
            ids = tuple(re.findall(r"\b[a-z2-9]{8}\b", call.result)[:5])
            for each in self._tx.conversations.find(id=ids, reports_to=call.conversation_id):
                text = f"session {each.id}"
                yield Line(text, "child", each.created_at, each.agent, text, each.status, leads_to=each.id)


def node_of(task: Input) -> str:
    """The name of the graph's node that this input runs, if it does."""
    return str(json.loads(task.text).get("node", "")) if task.command == NODE else ""


def task_of(task: Input) -> str:
    """An input's words. A node's text is its job, as JSON."""
    if task.command != NODE:
        return task.text
    job = json.loads(task.text)
    return str(job.get("tool") or job.get("question") or job.get("prompt", ""))


def with_images(line: Line, ids: Sequence[int], held: Collection[int]) -> Line:
    images = tuple(each for each in ids if each in held)
    return replace(line, images=images, images_gone=len(ids) - len(images))


def _standing(call: Call, waits: list[Wait]) -> str:
    if call.state != "done":
        return call.state
    if call.permission is None:
        return "not run" if call.is_error or not waits else ""
    if call.cleared:
        return f"{call.permission}, approved"
    return f"{call.permission}, {'allowed by an Always' if call.verdict == 'ask' else 'allowed'}"


def _ruled(ruling: Ruling) -> Line:
    verdict = "could not decide" if ruling.failed else _RULINGS[ruling.verdict]
    text = f"The policy on {ruling.key} ({ruling.policy}) {verdict}" + (
        f": {ruling.reason}" if ruling.reason else ""
    )
    return Line(f"ruling {ruling.id}", "ruling", ruling.created_at, ruling.tool, text)


def _span(start: datetime | None, end: datetime | None) -> float | None:
    return (end - start).total_seconds() if start and end else None
