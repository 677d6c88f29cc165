"""A page of a principal's tasks."""

from a2a.types import ListTasksRequest, ListTasksResponse, Task
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.errors import InvalidParamsError
from a2a.utils.task import (
    ListTasksCursor,
    apply_history_length,
    decode_list_tasks_cursor,
    encode_list_tasks_cursor,
    validate_history_length,
    validate_page_size,
)

from botyard.runtime.principals import Identity
from botyard.service.a2a.tasks import TaskView
from botyard.store import Transaction

MOST_MESSAGES = 1000
"""Only the tasks of a principal's newest messages are listed, since each has to be worked out."""


def list_tasks(tx: Transaction, who: Identity, request: ListTasksRequest) -> ListTasksResponse:
    """The latest to change come first. Call it in `Store.scan`."""
    size = request.page_size if request.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
    validate_page_size(size)
    validate_history_length(request)
    start = decode_list_tasks_cursor(request.page_token)
    if request.page_token and start is None:
        raise InvalidParamsError("That is not a page token of ours.")

    within = {"context": request.context_id} if request.context_id else {}
    newest = tx.task_messages.newest(MOST_MESSAGES, bot=who.bot, principal=who.principal, **within)
    views = {task_id: TaskView.find(tx, who, task_id) for task_id in {each.task for each in newest}}
    tasks = (view.as_task(artifacts=False) for view in views.values())
    wanted = [_place(task) for task in tasks if _fits(task, request)]
    rest = [each for each in wanted if start is None or each.sort_key() < start.sort_key()]
    page = sorted(rest, key=ListTasksCursor.sort_key, reverse=True)[:size]
    return ListTasksResponse(
        tasks=[
            apply_history_length(views[each.task_id].as_task(artifacts=request.include_artifacts), request)
            for each in page
        ],
        next_page_token=encode_list_tasks_cursor(page[-1]) if len(rest) > size else "",
        page_size=size,
        total_size=len(wanted),
    )


def _place(task: Task) -> ListTasksCursor:
    return ListTasksCursor(task.status.timestamp.ToNanoseconds(), task.id)


def _fits(task: Task, request: ListTasksRequest) -> bool:
    is_recent = task.status.timestamp.ToNanoseconds() >= request.status_timestamp_after.ToNanoseconds()
    return is_recent and request.status in (0, task.status.state)
