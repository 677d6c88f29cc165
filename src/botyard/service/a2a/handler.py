"""The protocol's operations, for one request of one principal."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import NoReturn

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.events import Event as Update
from a2a.server.request_handlers.request_handler import RequestHandler
from a2a.types import Task, TaskState
from a2a.utils import errors
from a2a.utils.constants import TERMINAL_TASK_STATES
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.task import apply_history_length, validate_history_length
from starlette.exceptions import HTTPException

from botyard.common.logs import get_logger
from botyard.common.words import A2A, Audience
from botyard.runtime.principals import Identity
from botyard.service.a2a.listing import list_tasks
from botyard.service.a2a.receiving import receive
from botyard.service.a2a.tasks import TaskView
from botyard.store import Transaction
from botyard.store.records import Event, Post
from botyard.yard import Yard

LONGEST_BLOCK_S = 300
"""After this a blocking send returns its task as it stands. An approval can take a day."""
LOOK_AGAIN_S = 5
"""Access can be lost with no event, by a change to the files or an expiry."""

log = get_logger(__name__)


@asynccontextmanager
async def _hiding_faults() -> AsyncIterator[None]:
    """The SDK would send the caller an exception's text, which can hold paths and addresses."""
    try:
        yield
    except errors.A2AError:
        raise
    except Exception:
        log.exception("A request over A2A failed")
        raise errors.InternalError("The yard failed to answer. Its log says more.") from None


@dataclass
class Handler(RequestHandler):
    yard: Yard
    who: Identity
    readmit: Callable[[], Awaitable[object]]
    """Raises once the caller has lost access."""

    async def on_message_send(self, params: types.SendMessageRequest, context: ServerCallContext) -> Task:
        task = await self._get(await self._receive(params))
        if not params.configuration.return_immediately:
            with suppress(TimeoutError):
                async with asyncio.timeout(LONGEST_BLOCK_S), aclosing(self._follow(task.id)) as versions:
                    async for version in versions:
                        task = version
        return apply_history_length(task, params.configuration)

    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Update]:
        task = await self._get(await self._receive(params))
        async with aclosing(self._stream(apply_history_length(task, params.configuration))) as updates:
            async for update in updates:
                yield update

    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Update]:
        task = await self._get(params.id)
        if task.status.state in TERMINAL_TASK_STATES:
            raise errors.UnsupportedOperationError("That task has ended. GetTask returns it.")
        async with aclosing(self._stream(task)) as updates:
            async for update in updates:
                yield update

    async def on_get_task(self, params: types.GetTaskRequest, context: ServerCallContext) -> Task:
        validate_history_length(params)
        return apply_history_length(await self._get(params.id), params)

    @_hiding_faults()
    async def on_list_tasks(
        self, params: types.ListTasksRequest, context: ServerCallContext
    ) -> types.ListTasksResponse:
        return await self.yard.store.scan(lambda tx: list_tasks(tx, self.who, params))

    @_hiding_faults()
    async def on_cancel_task(self, params: types.CancelTaskRequest, context: ServerCallContext) -> Task:
        def cancel(tx: Transaction) -> None:
            task = TaskView.find(tx, self.who, params.id)
            if not task.is_over:
                task.cancel()
            elif task.state != TaskState.TASK_STATE_CANCELED:
                raise errors.TaskNotCancelableError("That task has ended.")

        await self.yard.store.write(cancel)
        return await self._get(params.id)

    async def on_get_extended_agent_card(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("There is only the public card.")

    async def _refuse_pushing(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = _refuse_pushing
    on_get_task_push_notification_config = _refuse_pushing
    on_list_task_push_notification_configs = _refuse_pushing
    on_delete_task_push_notification_config = _refuse_pushing

    @_hiding_faults()
    async def _receive(self, params: types.SendMessageRequest) -> str:
        validate_proto_required_fields(params)
        validate_history_length(params.configuration)
        if params.configuration.HasField("task_push_notification_config"):
            raise errors.PushNotificationNotSupportedError
        store, setup = self.yard.store, self.yard.setup()
        return await store.write(lambda tx: receive(tx, store, setup, self.who, params.message))

    @_hiding_faults()
    async def _get(self, task_id: str) -> Task:
        """Fetching a post is what delivers it."""

        def look(tx: Transaction) -> tuple[Task, list[Post]]:
            view = TaskView.find(tx, self.who, task_id)
            return view.as_task(), [post for post in view.posts if post.state == "pending"]

        task, fetched = await self.yard.store.read(look)
        if fetched:
            await self.yard.store.write(lambda tx: [tx.posts.update(post, state="sent") for post in fetched])
        return task

    @_hiding_faults()
    async def _check_access(self) -> None:
        try:
            await self.readmit()
        except HTTPException as refusal:
            raise errors.InvalidRequestError(refusal.detail) from None

    async def _follow(self, task_id: str) -> AsyncGenerator[Task]:
        """The task whenever it may have changed, until it has ended or needs an answer."""
        changed, theirs = asyncio.Event(), Audience.person(self.who.principal)

        def hear(event: Event) -> None:
            is_a_post_here = event.kind == "post.added" and event.details["address"]["channel"] == A2A
            if is_a_post_here or event.audience == theirs:
                changed.set()

        with self.yard.store.subscribed(hear):
            while True:
                changed.clear()
                await self._check_access()
                yield (task := await self._get(task_id))
                if task.status.state != TaskState.TASK_STATE_WORKING:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), LOOK_AGAIN_S)

    async def _stream(self, told: Task) -> AsyncGenerator[Update]:
        yield told
        async with aclosing(self._follow(told.id)) as versions:
            async for task in versions:
                known = {each.artifact_id for each in told.artifacts}
                for artifact in (each for each in task.artifacts if each.artifact_id not in known):
                    yield types.TaskArtifactUpdateEvent(
                        task_id=task.id, context_id=task.context_id, artifact=artifact, last_chunk=True
                    )
                if (task.status.state, task.status.message) != (told.status.state, told.status.message):
                    yield types.TaskStatusUpdateEvent(
                        task_id=task.id, context_id=task.context_id, status=task.status
                    )
                told = task
