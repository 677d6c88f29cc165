"""A stretch of a transcript, with the rows that tell how it came about."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

import sqlalchemy as sa

from botyard.store.browsing import every, rows, spending_of
from botyard.store.columns import tables
from botyard.store.lineage import among
from botyard.store.records import Call, Conversation, Entry, Input, Media, Ruling, Spend, Wait
from botyard.store.transaction import Transaction

R = TypeVar("R")

_calls, _conversations, _entries, _inputs, _media, _rulings, _spending, _waits = (
    tables[each].c for each in (Call, Conversation, Entry, Input, Media, Ruling, Spend, Wait)
)


class Stretch:
    """The last `most` entries before the entry `before`. Each list is in the order in which it was stored."""

    def __init__(
        self, tx: Transaction, conversation: Conversation, most: int | None = None, before: int | None = None
    ) -> None:
        self._tx = tx
        self.conversation = conversation
        self.is_latest = before is None
        earlier = sa.true() if before is None else _entries.id < before
        found = self._newest(Entry, earlier, most=most and most + 1)
        self.previous = found.pop(0) if most and len(found) > most else None
        """The entry just before it."""
        self.entries = found

        turns, unrecorded = {each.input_id for each in found if each.input_id}, self._turns_without_entries()
        inputs = self._own(Input, among(_inputs.id, turns)) + self._newest(Input, unrecorded, most=most)
        self.inputs = {each.id: each for each in sorted(inputs, key=lambda each: each.id)}
        made = self._own(Call, among(_calls.entry_id, [each.id for each in found]))
        loose = self._own(Call, _calls.entry_id.is_(None), among(_calls.input_id, self.inputs))
        self.calls = _grouped(made, lambda call: call.entry_id)
        """By entry."""
        self.loose_calls = _grouped(loose, lambda call: call.input_id)
        """By input: those made by hand or by a graph, and those whose result came late."""
        call_ids = [call.id for call in (*made, *loose)]
        rulings = rows(
            tx, Ruling, every(Ruling).where(among(_rulings.call_id, call_ids)).order_by(_rulings.id)
        )
        self.rulings = _grouped(rulings, lambda ruling: ruling.call_id)
        """By call, as are the waits."""
        self.waits = _grouped(self._waits_of(call_ids), lambda wait: wait.call_id)

    def spending(self) -> list[Spend]:
        """One that does not say which entry it followed is placed by its time."""
        placed: list[sa.ColumnElement[bool]] = [_spending.after_entry.is_not(None)]
        timed: list[sa.ColumnElement[bool]] = [_spending.after_entry.is_(None)]
        if self.previous:
            placed.append(_spending.after_entry >= self.previous.id)
            timed.append(_spending.created_at > self.previous.created_at)
        if self.entries and not self.is_latest:
            placed.append(_spending.after_entry < self.entries[-1].id)
            timed.append(_spending.created_at <= self.entries[-1].created_at)
        within = sa.or_(sa.and_(*placed), sa.and_(*timed)) if self.entries else sa.false()
        select = every(Spend).where(spending_of(self.conversation), within)
        return rows(self._tx, Spend, select.order_by(_spending.id))

    def offered_before(self, spend: Spend) -> str | None:
        known = sa.select(_spending.offered).where(
            spending_of(self.conversation), _spending.id < spend.id, _spending.offered.is_not(None)
        )
        offered: str | None = self._tx._connection.scalar(known.order_by(_spending.id.desc()).limit(1))
        return offered

    def tasks(self) -> dict[str, list[Input]]:
        """What its children were given to do, by the wait that they serve."""
        waits = [wait.id for each in self.waits.values() for wait in each if wait.kind in ("child", "graph")]
        family = sa.select(_conversations.id).filter_by(root_id=self.conversation.root_id, kind="child")
        select = every(Input).where(
            _inputs.conversation_id.in_(family), among(_inputs.wait_id, waits), _inputs.call_id.is_(None)
        )
        found = rows(self._tx, Input, select.order_by(_inputs.id)) if waits else []
        return _grouped(found, lambda task: task.wait_id)

    def held_images(self) -> set[int]:
        select = sa.select(_media.id).filter_by(conversation_id=self.conversation.id)
        return set(self._tx._connection.scalars(select))

    def _turns_without_entries(self) -> sa.ColumnElement[bool]:
        """Commands, direct calls and what is still queued belong with the entries of their neighbours."""
        low = self._latest_turn(self.previous) if self.previous else 0
        if self.is_latest:
            return _inputs.id > low
        return _inputs.id.between(low + 1, self._latest_turn(self.entries[-1]) if self.entries else 0)

    def _latest_turn(self, up_to: Entry) -> int:
        found = self._newest(Entry, _entries.id <= up_to.id, _entries.input_id.is_not(None), most=1)
        return found[0].input_id or 0 if found else 0

    def _waits_of(self, call_ids: Collection[int]) -> list[Wait]:
        select = every(Wait).where(
            _waits.state.in_(("open", "ended", "cancelled")),  # Naming them lets the index be used.
            _waits.root_id == self.conversation.root_id,
            among(_waits.call_id, call_ids),
        )
        return rows(self._tx, Wait, select.order_by(_waits.created_at))

    def _own(self, record: type[R], *conditions: sa.ColumnElement[bool]) -> list[R]:
        return self._newest(record, *conditions, most=None)

    def _newest(self, record: type[R], *conditions: sa.ColumnElement[bool], most: int | None) -> list[R]:
        select = every(record).filter_by(conversation_id=self.conversation.id).where(*conditions)
        return rows(self._tx, record, select.order_by(tables[record].c.id.desc()).limit(most))[::-1]


def _grouped(found: Iterable[R], key: Callable[[R], Any]) -> dict[Any, list[R]]:
    groups = defaultdict(list)
    for row in found:
        groups[key(row)].append(row)
    return groups
