"""Which of the log's events are published, to whom, and with which fields.

The log is the runtime's own, and holds pairing codes and people's ids. Only what is listed here leaves it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from botyard.common.words import Role
from botyard.runtime.messages import post_id
from botyard.runtime.sight import Sight
from botyard.store.records import Conversation, Event

OF_A_CONVERSATION: Mapping[str, tuple[str, ...]] = {
    "conversation.started": (),
    "conversation.ended": ("status",),
    "input.added": ("origin",),
    "post.added": (),
    "post.failed": (),
    "turn.started": (),
    "turn.ended": (),
    "turn.stopped": (),
    "call.started": ("call", "tool"),
    "call.finished": ("call", "is_error"),
    "wait.opened": ("wait", "of"),
    "wait.ended": ("wait", "of"),
    "input.set_aside": (),
    "agent.switched": ("agent",),
    "chat.escalated": (),
    "chat.resumed": (),
    "graph.started": ("wait", "graph"),
    "graph.ended": ("wait", "graph", "state"),
    "node.started": ("wait", "graph", "node"),
    "node.ended": ("wait", "graph", "node", "state"),
}
OF_ONES_OWN: Mapping[str, tuple[str, ...]] = {
    "task.created": ("task",),
    "task.updated": ("task",),
    "workspace.created": ("workspace",),
    "workspace.deleted": ("workspace",),
    **{
        f"schedule.{what}": ("schedule",)
        for what in ("created", "fired", "paused", "failed", "finished", "deleted")
    },
}
FOR_OWNERS: Mapping[str, tuple[str, ...]] = {
    "pairing.requested": (),
    "pairing.approved": (),
    "pairing.denied": (),
    "person.blocked": (),
    "access.revoked": (),
    "approval.decided": ("wait", "decision"),
    "channel.ready": ("channel",),
    "channel.down": ("channel",),
    **{f"trigger.{what}": ("trigger",) for what in ("fired", "failed", "paused")},
    **{f"resource.{what}": ("of", "name") for what in ("created", "updated", "deleted")},
}
FIELDS = {**OF_A_CONVERSATION, **OF_ONES_OWN, **FOR_OWNERS}


@dataclass(frozen=True)
class Hints:
    """Whom an event concerns is worked out here, as it is read, so that a turn does not pay for it."""

    sight: Sight
    _seen: dict[str, bool] = field(default_factory=dict, init=False)

    def of(self, event: Event) -> dict[str, Any] | None:
        if event.kind not in FIELDS:
            return None
        conversation = self._conversation(event) if event.kind in OF_A_CONVERSATION else None
        if not self._concerns(event, conversation):
            return None
        hint = {
            "type": event.kind,
            "at": event.created_at.isoformat(),
            "bot": event.bot,
            "conversation": conversation.id if conversation else None,
        }
        if "post" in event.details:
            hint["message"] = post_id(event.details["post"])
        return hint | {name: event.details.get(name) for name in FIELDS[event.kind]}

    def _conversation(self, event: Event) -> Conversation | None:
        tx = self.sight.tx
        if event.conversation_id:
            return tx.conversations.first(id=event.conversation_id)
        post = tx.posts.first(id=event.details.get("post"))
        return tx.conversations.chat_at(post.address) if post else None

    def _concerns(self, event: Event, conversation: Conversation | None) -> bool:
        viewer = self.sight.viewer
        if event.kind in OF_A_CONVERSATION:
            # A script that answers each event with a call would never rest if it heard of its calls.
            if conversation is None or conversation.kind == "service":
                return False
            if conversation.id not in self._seen:
                self._seen[conversation.id] = self.sight.sees(conversation)
            return self._seen[conversation.id]
        if event.bot != viewer.bot:
            return False
        if "task" in event.details:
            return bool(event.details["principal"] == viewer.principal)
        if "workspace" in event.details:
            made = self.sight.tx.workspaces.first(id=event.details["workspace"])
            return made is not None and (
                made.principal == viewer.principal or made.audience in viewer.visible
            )
        return viewer.role is Role.OWNER or (event.kind in OF_ONES_OWN and self._is_their_schedule(event))

    def _is_their_schedule(self, event: Event) -> bool:
        tx = self.sight.tx
        return any(
            each.actor.principal == self.sight.viewer.principal
            for trigger in tx.triggers.find(bot=event.bot, name=event.details.get("schedule"))
            for each in tx.subscriptions.find(trigger_id=trigger.id)
        )
