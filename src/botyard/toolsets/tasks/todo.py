"""The tools for tasks."""

from typing import Annotated, Any

from pydantic import Field

from botyard.common.words import Role
from botyard.runtime.contexts import AtomicContext
from botyard.runtime.remembering.audiences import Viewer
from botyard.store.records import Task, TaskStatus
from botyard.tools import Toolset
from botyard.tools.errors import Refusal
from botyard.toolsets.parameters import PageSize, Text

MOST_TASKS = 500
MOST_FOR_A_GUEST = 20

Title = Annotated[Text, Field(max_length=200)]
Notes = Annotated[str, Field(max_length=4000)]

toolset = Toolset()


@toolset.tool(contained=True, guests={"": True})
def task_create(context: AtomicContext, title: Title, notes: Notes = "") -> dict[str, Any]:
    """Add to this person's list of things to do."""
    tx = context.step.tx
    audience = Viewer.of(context).audience_to_write(shared=False, otherwise="")
    _make_room(context)
    task = Task(
        bot=context.bot,
        principal=context.principal,
        audience=audience,
        title=title,
        notes=notes,
        created_at=tx.now,
        updated_at=tx.now,
    )
    return _announced(context, "task.created", tx.tasks.add(task))


@toolset.tool(permission="read")
def task_list(
    context: AtomicContext, status: TaskStatus | None = None, limit: PageSize = 50, after: int = 0
) -> dict[str, Any]:
    """List this person's tasks, the oldest first.

    Args:
        after: From an earlier result, for the next page.
    """
    tasks = [each for each in _shown_here(context) if each.id > after and status in (None, each.status)]
    return {
        "tasks": [_described(each) for each in tasks[:limit]],
        "after": tasks[limit - 1].id if len(tasks) > limit else None,
    }


@toolset.tool(contained=True, guests={"": True})
def task_update(
    context: AtomicContext,
    id: int,
    status: TaskStatus | None = None,
    title: Title | None = None,
    notes: Notes | None = None,
) -> dict[str, Any]:
    """Change a task. What is left out stays."""
    tx = context.step.tx
    task = next((each for each in _shown_here(context) if each.id == id), None)
    if task is None:
        raise Refusal("not_found", "You have no task with that id here. task_list shows yours.", "id")
    given = {"status": status, "title": title, "notes": notes}
    if not (changes := {key: value for key, value in given.items() if value is not None}):
        raise Refusal("invalid_arguments", "Give a status, a title or notes to change.")
    return _announced(context, "task.updated", tx.tasks.update(task, **changes, updated_at=tx.now))


def _own(context: AtomicContext) -> list[Task]:
    return context.step.tx.tasks.find(bot=context.bot, principal=context.principal)


def _shown_here(context: AtomicContext) -> list[Task]:
    viewer = Viewer.of(context)
    return [each for each in _own(context) if viewer.may_be_shown(each.audience)]


def _make_room(context: AtomicContext) -> None:
    tasks, most = _own(context), MOST_FOR_A_GUEST if context.role is Role.GUEST else MOST_TASKS
    if len(tasks) < most:
        return
    closed = [each for each in tasks if each.status in ("done", "cancelled")]
    if not closed:
        raise Refusal("limit_reached", f"You can have {most} tasks. Mark one as done or cancelled first.")
    context.step.tx.tasks.delete(id=min(closed, key=lambda each: each.updated_at).id)


def _announced(context: AtomicContext, kind: str, task: Task) -> dict[str, Any]:
    context.step.tx.emit(kind, task.bot, task=task.id, principal=task.principal)
    return _described(task)


def _described(task: Task) -> dict[str, Any]:
    return {key: getattr(task, key) for key in ("id", "title", "notes", "status", "created_at", "updated_at")}
