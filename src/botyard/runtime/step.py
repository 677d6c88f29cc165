"""A turn's view of the store inside one transaction."""

from dataclasses import dataclass, replace
from datetime import timedelta
from textwrap import shorten
from typing import Any, Literal

from botyard.agent.prompt import SILENCE, note, stamped
from botyard.common.images import Image
from botyard.common.words import Origin
from botyard.runtime import media, transcript, waits
from botyard.runtime.budgets import Allowance, spend
from botyard.runtime.inbox import enqueue, open_chat, start_beside
from botyard.runtime.outbox import post, verbatim
from botyard.runtime.setup import Setup, own_zone
from botyard.runtime.spilling import spilled
from botyard.store import Transaction
from botyard.store.records import Call, Conversation, Input, Wait, WaitKind, new_id

SKIPPED = "Skipped, because an earlier call in the same reply paused or ended the turn. It did not run."
OUTCOME_UNKNOWN = "Outcome unknown: the call was interrupted, and may or may not have taken effect. "
OUTCOME_UNKNOWN += "It was not repeated. Check before you call it again."
_STILL_WAITING = "Still waiting. The result will arrive later as a message. Do not repeat the call."


@dataclass(frozen=True)
class Outcome:
    """What a call came to."""

    text: str = ""
    is_error: bool = False
    then: Literal["go_on", "end_turn", "wait"] = "go_on"
    images: tuple[Image, ...] = ()
    offset: int | None = None
    """Where in a file the text begins, if it was read from one."""


PARKED = Outcome(then="wait")
"""The call stays open until its wait ends."""


@dataclass(frozen=True)
class Step:
    tx: Transaction
    setup: Setup
    conversation: Conversation
    input: Input

    @property
    def chat(self) -> Conversation:
        """The chat in which this conversation's posts land."""
        return open_chat(self.tx, self.conversation.address)

    def post(self, text: str, **options: Any) -> None:
        post(self.tx, self.conversation.address, text, self.input.budget_id, **options)
        if (
            self.conversation.kind == "firing"
        ):  # People will reply to it, so the chat's agent must know of it.
            transcript.append(self.tx, self.chat, note(f"A scheduled run of yours posted here:\n{text}"))

    def say(self, text: str) -> None:
        """Post a model's words, unless it has nothing to say."""
        if text not in ("", SILENCE):
            self.post(text)

    def spend(self, allowance: Allowance) -> bool:
        return spend(self.tx, self.input.budget_id, allowance, self.conversation.address)

    def enqueue(self, to: Conversation, origin: Origin, text: str, **more: Any) -> None:
        """An input that follows from this turn, and so has its principal and budget."""
        enqueue(self.tx, to, origin, self.input.actor, self.input.budget_id, text, **more)

    def add_prompt(self, text: str, source: str, images: tuple[Image, ...] = ()) -> None:
        zone = own_zone(self.tx, self.input.actor.principal) or self.setup.bots[self.conversation.bot].zone
        prompt = stamped(
            text, self.input.origin, self.input.actor, source, self.input.created_at.astimezone(zone)
        )
        transcript.append(self.tx, self.conversation, prompt.with_images(images), self.input.id)

    def add_call(self, name: str, arguments: str, *, entry_id: int | None) -> Call:
        """A call that no reply made is one made by hand, or by a graph."""
        return self.tx.calls.add(
            Call(
                conversation_id=self.conversation.id,
                input_id=self.input.id,
                entry_id=entry_id,
                by_hand=entry_id is None,
                agent=self.conversation.agent,
                name=name,
                arguments=arguments,
            )
        )

    def open_wait(
        self, kind: WaitKind, call: Call | None, timeout: timedelta | None = None, **details: Any
    ) -> Wait:
        wait = self.tx.waits.add(
            Wait(
                id=new_id(6),
                kind=kind,
                conversation_id=self.conversation.id,
                root_id=self.conversation.root_id,
                call_id=call.id if call else None,
                actor=self.input.actor,
                agent=call.agent if call else self.conversation.agent,
                budget_id=self.input.budget_id,
                details=details,
                created_at=self.tx.now,
            )
        )
        if timeout is not None:
            self.tx.set_due(waits.TIMEOUT, wait.id, self.tx.now + timeout, self.conversation.channel)
        self.tx.emit("wait.opened", self.conversation, wait=wait.id, of=kind)
        return wait

    def start_child(self, parent: Conversation, bot: str, agent: str, **differences: Any) -> Conversation:
        family = {"parent_id": parent.id, "root_id": parent.root_id, "started_by": self.input.actor.principal}
        return start_beside(self.tx, parent, kind="child", bot=bot, agent=agent, **family, **differences)

    def settle(self, call: Call, outcome: Outcome) -> None:
        by_a_person = call.by_hand and not self.conversation.modelless
        if outcome.then == "wait":
            self.tx.calls.update(call, state="waiting")
        else:
            outcome = replace(outcome, text=spilled(self, call, outcome.text, outcome.offset))
            # A call outside any reply has a prompt for its result, which holds the images.
            images = () if call.entry_id is None else outcome.images
            result, ids = media.store(self.tx, call.conversation_id, outcome.text, images)
            self.tx.calls.update(
                call, state="done", result=result, is_error=outcome.is_error, images=ids, ended_at=self.tx.now
            )
            self.tx.emit("call.finished", self.conversation, call=call.id, is_error=outcome.is_error)
            if by_a_person:
                self._report_by_hand(call, outcome)
            elif call.entry_id is None and not self.conversation.modelless:
                text = f"Failed: {outcome.text}" if outcome.is_error else outcome.text
                self.add_prompt(text, brief(call), outcome.images)

        if outcome.then != "go_on" or by_a_person:
            close_calls(self.tx, self.conversation, pending=SKIPPED)
            self.end_turn("failed" if outcome.is_error else "done")
        else:
            self.progressed()

    def close_open_calls(self) -> None:
        """Let a chat move on. The waits stay, and their results come as inputs."""
        waiting = {"conversation_id": self.conversation.id, "state": "waiting"}
        self.tx.calls.update_all(waiting, state="done", result=_STILL_WAITING)

    def progressed(self) -> None:
        self.tx.inputs.update_all({"id": self.input.id}, failures=0)

    def end_turn(self, state: str = "done") -> None:
        self.tx.inputs.update_all({"id": self.input.id, "state": "active"}, state=state)
        self.tx.emit("turn.ended", self.conversation, input=self.input.id)

    def _report_by_hand(self, call: Call, outcome: Outcome) -> None:
        heading = f"`{call.name}` {'failed' if outcome.is_error else 'returned'}:"
        if outcome.then == "go_on":
            unseen = "\nIts images are shown only to the model." if outcome.images else ""
            self.post(f"{heading}\n{verbatim(outcome.text)}{unseen}")
        caller = self.input.actor.principal
        said = f"{caller} called a tool by hand with {call.arguments}. {heading}\n{outcome.text}"
        transcript.append(self.tx, self.conversation, note(said).with_images(outcome.images), self.input.id)


def brief(call: Call) -> str:
    """Enough of a call to tell it from the others in a conversation."""
    return f"{call.name} {shorten(call.arguments, 200, placeholder='…')}"


def close_calls(tx: Transaction, conversation: Conversation, **results_by_state: str) -> None:
    """Give failed results to unfinished calls, so that every model accepts the history."""
    for state, result in results_by_state.items():
        where = {"conversation_id": conversation.id, "state": state}
        tx.calls.update_all(where, state="done", result=result, is_error=True)
