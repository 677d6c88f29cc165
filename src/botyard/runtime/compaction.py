"""Keeps a turn's requests within the model's window, by replacing the oldest messages with a summary."""

import sys
from dataclasses import dataclass, replace

from botyard.agent.fitting import Passage, clipped, first_kept, squeezed
from botyard.agent.summary import GAP, summary_note, summary_request
from botyard.models.contract import Overflow, Request, Response
from botyard.models.messages import Message, Reply
from botyard.models.window import Window, size_of, tokens_in, tokens_in_json
from botyard.runtime import transcript
from botyard.runtime.step import Step
from botyard.store.records import Conversation

FULL = 0.9
"""The share of the room that a request may take. The rest is for errors of the estimate."""
OVERDUE = 1.5
"""How far past its limits a history may grow while summaries fail."""
MOST_SUMMARIES = 8
"""Before one request. What is left of a longer backlog waits for the next."""
MOST_OVERFLOWS = 4
# In tokens.
LONGEST_SUMMARY = 3000
LEAST_CEILING = 600


@dataclass(frozen=True)
class Cut:
    """What a model is shown in place of a conversation's start. These are columns of `Conversation`."""

    history_after: int
    summary: str
    pinned: int | None

    @staticmethod
    def of(conversation: Conversation) -> "Cut":
        if conversation.history_after == conversation.began_after:
            return Cut(conversation.history_after, "", None)
        return Cut(conversation.history_after, conversation.summary, conversation.pinned)

    def moved(self, passages: list[Passage], start: int) -> "Cut":
        """Past the passages before `start`. An input whose turn is cut into stays in sight."""
        latest_input = next((each.id for each in reversed(passages[:start]) if each.is_input), self.pinned)
        is_between_turns = start < len(passages) and passages[start].is_input
        return Cut(passages[start - 1].id, self.summary, None if is_between_turns else latest_input)

    def with_gap(self) -> "Cut":
        """For passages that go without being summarised."""
        return replace(self, summary=self.summary and f"{self.summary.removesuffix(GAP)}{GAP}")

    def store(self, step: Step) -> Step:
        return replace(step, conversation=step.tx.conversations.update(step.conversation, **vars(self)))


@dataclass(frozen=True)
class SummaryDue:
    request: Request
    cut: Cut
    length: int


@dataclass
class Compactor:
    """It lasts for one turn. Whatever must outlast that is stored with the conversation."""

    newest_entry: int = 0
    """When the latest request was made."""
    _ceiling: int = sys.maxsize
    """On the history's size. Each overflow lowers it."""
    _overflows: int = 0
    _summaries: int = 0
    _has_failed: bool = False
    _overdue: Cut | None = None
    """To be made without a summary, once the model has shown that it is not simply down."""
    _history_size: int = 0
    _telling_size: int | None = None
    """Of the latest request, if it was large enough for its usage to say how good the estimate is."""

    def fit(self, step: Step, bare: Request, window: Window, most: int) -> Request | SummaryDue:
        """The request with a history of at most `most` passages, or the summary to be written first."""
        room = int(window.room * FULL / (step.conversation.token_scale or 1))
        fixed = tokens_in(bare.instructions) + tokens_in_json(bare.tools)
        # If instructions and tools seem to fill the window, only the provider can tell whether they do.
        space = min(max(room - fixed, room // 4), self._ceiling)

        cut, passages = Cut.of(step.conversation), transcript.passages(step.tx, step.conversation)
        self.newest_entry = passages[-1].id if passages else cut.history_after
        history, size = _shown(step, cut, passages)
        fullness = max(size / max(space, 1), len(passages) / most)
        # Much goes at a time, so that the start stays the same for many turns and providers can cache it.
        if fullness > 1 and (start := _start(passages, space, most // 2)):
            if window.summarises and not self._has_failed and self._summaries < MOST_SUMMARIES:
                return self._summary_due(cut, passages, start, room, space)
            cut = cut.moved(passages, start).with_gap()
            if not window.summarises or (self._has_failed and fullness > OVERDUE):
                self._overdue = cut
            history, size = _shown(step, cut, passages[start:])
        if size > space:
            history = squeezed(history, space)
            size = size_of(history)
        self._history_size = size
        self._telling_size = fixed + size if fixed + size > room // 4 else None
        return replace(bare, history=history)

    def answered(self, step: Step, response: Response) -> Step:
        """Returns the step with its conversation as it now is."""
        if self._overdue:
            step = self._overdue.store(step)
        self._overflows, self._summaries, self._has_failed, self._overdue = 0, 0, False, None
        scale = response.usage.input_tokens / self._telling_size if self._telling_size else 0
        # Some servers report nothing, or only the tokens that they had not cached.
        if 0.6 < scale < 4 and abs(scale / (step.conversation.token_scale or 1) - 1) > 0.05:
            return replace(
                step, conversation=step.tx.conversations.update(step.conversation, token_scale=scale)
            )
        return step

    def overflowed(self, error: Overflow) -> bool:
        """Ask for less from now on, and say whether to try again."""
        self._ceiling = max(min(self._history_size, error.room or sys.maxsize) // 2, LEAST_CEILING)
        self._overflows += 1
        return self._overflows <= MOST_OVERFLOWS

    def summarised(self, step: Step, due: SummaryDue, response: Response) -> None:
        if text := response.reply.text:
            replace(due.cut, summary=clipped(text, due.length)).store(step)
            step.tx.emit("conversation.compacted", step.conversation, through=due.cut.history_after)
        else:
            self.summary_failed()

    def summary_failed(self) -> None:
        self._has_failed = True

    def _summary_due(
        self, cut: Cut, passages: list[Passage], start: int, room: int, space: int
    ) -> SummaryDue:
        length = min(space // 4, LONGEST_SUMMARY)
        request, covered = summary_request(
            cut.summary, passages[:start], min(room, 2 * self._ceiling), length
        )
        self._summaries += 1
        self._history_size = size_of(request.history) // 2
        return SummaryDue(request, cut.moved(passages, covered), length)


def _start(passages: list[Passage], space: int, most: int) -> int:
    """The model has yet to read the last passage, so that stays, unless it cannot be shortened enough."""
    start = first_kept(passages, space // 3, most)
    if start < len(passages) or not passages:
        return start
    last = passages[-1].messages[0]
    return start if isinstance(last, Reply) and size_of([last]) > space // 2 else start - 1


def _shown(step: Step, cut: Cut, passages: list[Passage]) -> tuple[list[Message], int]:
    """A history and its size."""
    opening: list[Message] = []
    if cut.history_after > step.conversation.began_after:
        opening.append(summary_note(cut.summary))
    if cut.pinned:
        opening += transcript.prompt_at(step.tx, step.conversation, cut.pinned)
    history = [*opening, *(message for each in passages for message in each.messages)]
    return history, size_of(opening) + sum(each.size for each in passages)
