"""An outside agent's task or message, in words for a model."""

import json
from collections.abc import Iterable

from a2a.helpers import get_data_parts
from a2a.types import Message, Part, Role, Task, TaskState

from botyard.runtime.errands.rows import Report, digest

_FAILURES = {
    TaskState.TASK_STATE_FAILED: "Its task failed.",
    TaskState.TASK_STATE_REJECTED: "It rejected the task.",
    TaskState.TASK_STATE_CANCELED: "Its task was cancelled.",
    TaskState.TASK_STATE_AUTH_REQUIRED: "It wants a sign-in, which you cannot give.",
}


def of_message(message: Message) -> Report:
    return Report(_text(message.parts), context=message.context_id)


def of_task(task: Task, heard: tuple[str, ...]) -> Report:
    """`heard` is left out, since a task that goes on after a question still has its earlier artifacts."""
    state, context = task.status.state, task.context_id
    results = [_text(each.parts) for each in task.artifacts]
    marks = tuple(
        digest(f"{each.artifact_id} {text}") for each, text in zip(task.artifacts, results, strict=True)
    )
    news = [text for text, mark in zip(results, marks, strict=True) if mark not in heard]
    said = _joined([*news, _text(task.status.message.parts)])
    if state == TaskState.TASK_STATE_COMPLETED:
        return Report(said or _last_word(task), context=context)
    # For a while after our answer, a task may still show the question.
    if state == TaskState.TASK_STATE_INPUT_REQUIRED and (asking := digest(str(task.status))) not in heard:
        text = _joined([said or _last_word(task), "(It needs an answer. Your next message to it gives one.)"])
        return Report(text, context=context, task=task.id, heard=(*marks, asking))
    if state in _FAILURES:
        return Report(_joined([_FAILURES[state], said]), failed=True, context=context)
    return Report(working=True, context=context, task=task.id)


def _last_word(task: Task) -> str:
    return _text(task.history[-1].parts) if task.history and task.history[-1].role == Role.ROLE_AGENT else ""


def _text(parts: Iterable[Part]) -> str:
    """An artifact that was streamed has a part for each chunk."""
    return "".join(map(_part, parts)).strip()


def _part(part: Part) -> str:
    match part.WhichOneof("content"):
        case "data":
            return f"\n{json.dumps(get_data_parts([part])[0], ensure_ascii=False)}\n"
        case "url":
            return f"\n(A file, not fetched: {part.url})\n"
        case "raw":
            return f"\n(A file that you cannot open: {part.filename or part.media_type})\n"
    return part.text


def _joined(texts: Iterable[str]) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, texts)))
