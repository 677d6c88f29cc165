"""A task is worked out from the inputs, waits and posts that carry its messages' budgets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from a2a.types import Artifact, Message, Part, Role, Task, TaskState, TaskStatus
from a2a.utils.constants import TERMINAL_TASK_STATES
from a2a.utils.errors import TaskNotFoundError

from botyard.runtime import stopping
from botyard.runtime.principals import Identity
from botyard.runtime.sessions.cancelling import cancel
from botyard.runtime.sessions.reporting import task_of
from botyard.store import Transaction
from botyard.store.records import Conversation, Input, Post, TaskMessage, Wait

_LIVE = ("queued", "active", "paused")


@dataclass(frozen=True)
class TaskView:
    """It must not outlive its transaction, and does not see changes that are made after it."""

    tx: Transaction
    messages: list[TaskMessage]

    @classmethod
    def find(cls, tx: Transaction, who: Identity, task_id: str) -> Self:
        """Somebody else's is not found."""
        messages = tx.task_messages.find(task=task_id, bot=who.bot, principal=who.principal)
        if not messages:
            raise TaskNotFoundError
        return cls(tx, messages)

    @property
    def id(self) -> str:
        return self.messages[0].task

    @property
    def context(self) -> str:
        return self.messages[0].context

    @property
    def is_over(self) -> bool:
        return self.state in TERMINAL_TASK_STATES

    @cached_property
    def state(self) -> TaskState:
        live = [each for each in self._inputs if each.state in _LIVE]
        if self.question and not live:
            return TaskState.TASK_STATE_INPUT_REQUIRED
        if live or self._waits("open") or self._open_sessions:
            return TaskState.TASK_STATE_WORKING
        # A message that joined a turn ends as that turn does.
        last = next((each.state for each in reversed(self._inputs) if not each.joined), "done")
        if last == "cancelled" or any(
            each.conversation_id == self._chat.id for each in self._waits("cancelled")
        ):
            return TaskState.TASK_STATE_CANCELED
        if last in ("failed", "set_aside", "dismissed"):
            return TaskState.TASK_STATE_FAILED
        return TaskState.TASK_STATE_COMPLETED

    @cached_property
    def question(self) -> Post | None:
        """The oldest that is open."""
        asked = {each.id for each in self._waits("open") if each.kind == "question"}
        return next((post for post in self.posts if post.wait_id in asked), None)

    @cached_property
    def posts(self) -> list[Post]:
        here = vars(self._chat.address)
        return self.tx.posts.after(self.messages[0].after_post, budget_id=self._budgets, **here)

    def cancel(self) -> None:
        """The chat's other tasks go on."""
        for session in self._open_sessions:
            if self.tx.conversations.get(session.id).status == "open":  # Another may have begun it.
                cancel(self.tx, session)
        stopping.stop_request(self.tx, self._chat, self._budgets)
        self.tx.emit("request.cancelled", self._chat)

    def as_task(self, *, artifacts: bool = True) -> Task:
        """What the bot says is an artifact. What it asks or waits for, and why it failed, is a message."""
        remark = self._remark()
        status = TaskStatus(state=self.state, message=self._from_the_bot(remark) if remark else None)
        status.timestamp.FromDatetime(max(each.created_at for each in self._dated))
        said = [(each.after_post + 0.5, self._from_the_caller(each)) for each in self.messages]
        said += [(post.id, self._from_the_bot(post)) for post in self.posts if post.wait_id]
        results = [post for post in self.posts if artifacts and not post.wait_id and post != remark]
        return Task(
            id=self.id,
            context_id=self.context,
            status=status,
            history=[message for _, message in sorted(said, key=lambda each: each[0])],
            artifacts=[Artifact(artifact_id=post.key, parts=self._parts(post)) for post in results],
        )

    @property
    def _dated(self) -> list[TaskMessage | Input | Post]:
        return [*self.messages, *self._inputs, *self.posts]

    @cached_property
    def _chat(self) -> Conversation:
        return self.tx.conversations.get(self.messages[0].conversation_id)

    @cached_property
    def _requests(self) -> tuple[str, ...]:
        """The budgets of its messages, and of the turns that they joined."""
        own = tuple(each.budget_id for each in self.messages)
        inputs = self.tx.inputs.find(conversation_id=self._chat.id, budget_id=own)
        return (*own, *(each.joined for each in inputs if each.joined))

    @cached_property
    def _sessions(self) -> list[Conversation]:
        return self.tx.conversations.find(cause=self._requests)

    @property
    def _open_sessions(self) -> list[Conversation]:
        return [each for each in self._sessions if each.status == "open"]

    @cached_property
    def _budgets(self) -> tuple[str, ...]:
        tasks = (task_of(self.tx, session) for session in self._sessions)
        return (*self._requests, *(each.budget_id for each in tasks if each))

    @cached_property
    def _inputs(self) -> list[Input]:
        return self.tx.inputs.find(conversation_id=self._chat.id, budget_id=self._requests)

    def _waits(self, state: str) -> list[Wait]:
        roots = (self._chat.id, *(each.id for each in self._sessions))
        return self.tx.waits.find(state=state, root_id=roots, budget_id=self._budgets)

    def _remark(self) -> Post | None:
        if self.state == TaskState.TASK_STATE_FAILED:
            return self.posts[-1] if self.posts else None
        awaited = {each.id for each in self._waits("open")}
        return self.question or next((post for post in self.posts if post.wait_id in awaited), None)

    def _from_the_caller(self, message: TaskMessage) -> Message:
        return self._message(message.message, Role.ROLE_USER, [Part(text=message.text)])

    def _from_the_bot(self, post: Post) -> Message:
        return self._message(post.key, Role.ROLE_AGENT, self._parts(post))

    def _message(self, message_id: str, role: Role, parts: list[Part]) -> Message:
        return Message(
            message_id=message_id, task_id=self.id, context_id=self.context, role=role, parts=parts
        )

    def _parts(self, post: Post) -> list[Part]:
        choices = "".join(f"\n- {button.label}" for button in post.buttons if post == self.question)
        parts = [Part(text=post.text + choices, media_type="text/markdown")] if post.text else []
        if post.has_parcel and (file := self.tx.parcels.first(post_id=post.id)):
            parts.append(Part(raw=file.content, filename=file.name, media_type=file.media_type))
        return parts
