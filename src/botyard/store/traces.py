"""Finding all that is stored of one person.

It goes by the names of columns, so it covers a new table that names its people and parents as usual.
"""

import re
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from botyard.common.words import LOCAL, Audience
from botyard.store import records
from botyard.store.columns import tables
from botyard.store.lineage import SPARED, Lineage, among

_NAMED_IN: dict[type, str] = {
    records.Post: "text",
    records.Event: "details",
    records.Value: "key",
    records.Person: "id",
}
"""A row goes if this column has the principal in it."""


class Traces(Lineage):
    def __init__(self, connection: sa.Connection, principal: str) -> None:
        super().__init__(connection)
        self._principal = principal
        self._find_their_own()
        self.shared = self._conversations_they_spoke_in()
        """The conversations that stay, without their turns."""
        self._find_what_their_turns_left()
        self.add_descendants()
        self._find_what_turns_enclose()
        subjects = self.ids[records.Trigger] | self.ids[records.Wait]
        self._add(records.Due, among(tables[records.Due].c.subject, subjects))

    def naming_them(self, record: type, column: str) -> set[Any]:
        """telegram:42 is not named by telegram:421, nor the operator by the ordinary word."""
        table = tables[record]
        text = sa.cast(table.c[column], sa.Text)
        name = re.escape(self._principal)
        whole = re.compile(f"^{name}$" if name == LOCAL else f"{name}(?![A-Za-z0-9])")
        found = sa.select(table.c.id, text).where(text.contains(self._principal, autoescape=True))
        return {row_id for row_id, value in self._connection.execute(found) if whole.search(value)}

    def _find_their_own(self) -> None:
        for record, table in tables.items():
            if record not in SPARED:
                self._add(record, sa.or_(sa.false(), *self._signs_of_theirs(table)))
        for record, column in _NAMED_IN.items():
            self.ids[record] |= self.naming_them(record, column)
        # A schedule in a bot's file stays wherever it posts, as the file would only bring it back.
        self.ids[records.Trigger] |= self._column(records.Subscription, "trigger_id")

    def _signs_of_theirs(self, table: sa.Table) -> Iterator[sa.ColumnElement[bool]]:
        if "audience" in table.c:
            yield table.c.audience == Audience.person(self._principal)
        if "actor" in table.c:
            yield table.c.actor["principal"].as_string() == self._principal
        if "principal" in table.c:
            # What they wrote for the whole bot is the bot's.
            shared = table.c.audience.startswith(Audience.bot("")) if "audience" in table.c else sa.false()
            is_their_text = table is tables[records.Omission]
            yield (table.c.principal == self._principal) & (sa.true() if is_their_text else ~shared)

    def _conversations_they_spoke_in(self) -> set[str]:
        """With the chats that those post in. A child or a firing in which nobody else spoke goes whole."""
        here, inputs = tables[records.Conversation].c, tables[records.Input].c
        spoke_in = self._column(records.Input, "conversation_id")
        others = sa.exists().where(
            inputs.conversation_id == here.id, ~among(inputs.id, self.ids[records.Input])
        )
        self._add(records.Conversation, among(here.id, spoke_in) & (here.kind != "chat") & ~others)
        place = (here.home, here.channel, here.room, here.thread)
        places = sa.select(*place).where(among(here.id, spoke_in)).correlate(None)
        chats = self._scalars(sa.select(here.id).where(here.key == "", sa.tuple_(*place).in_(places)))
        return (spoke_in | chats) - self.ids[records.Conversation]

    def _find_what_their_turns_left(self) -> None:
        inputs, entries = tables[records.Input].c, tables[records.Entry].c
        budgets = self._column(records.Input, "budget_id")
        of_others = among(inputs.budget_id, budgets) & ~among(inputs.id, self.ids[records.Input])
        self.ids[records.Budget] |= budgets - self._scalars(sa.select(inputs.budget_id).where(of_others))
        # The runtime's notes do not say whom they quote.
        self._add(records.Entry, among(entries.conversation_id, self.shared) & entries.input_id.is_(None))
        for channel, room, bot in self._direct_rooms():
            for record in (records.Post, records.Shown):
                there = tables[record].c
                at = (there.channel == channel) & (there.room == room)
                self._add(record, at & (there.bot == bot) if bot else at)

    def _direct_rooms(self) -> set[tuple[str, str, str]]:
        """Each with its channel and its bot, unless it is so for every bot."""
        channel, _, person = self._principal.partition(":")
        here, pairings = tables[records.Conversation].c, tables[records.Pairing].c
        known = sa.union(
            sa.select(here.channel, here.room, here.home).where(
                here.audience == Audience.person(self._principal)
            ),
            sa.select(pairings.channel, pairings.room, pairings.bot).where(
                pairings.principal == self._principal
            ),
        )
        return {(channel, f"@{person}", ""), *map(tuple, self._connection.execute(known))}

    def _find_what_turns_enclose(self) -> None:
        """In a shared chat, only a turn's prompts and calls say which images and kept files are its own."""
        entries, calls, files = (tables[each].c for each in (records.Entry, records.Call, records.File))
        theirs = sa.select(calls.images).where(among(calls.id, self.ids[records.Call]))
        self.ids[records.Media].update(*self._connection.scalars(theirs))
        quoting = self.naming_them(records.Call, "result")
        results = {f"/results/{call_id}.txt" for call_id in self.ids[records.Call] | quoting}
        self._add(records.File, among(files.folder, self.shared) & among(files.path, results))

        in_shared = among(entries.conversation_id, self.shared) & among(entries.id, self.ids[records.Entry])
        messages = sa.select(entries.message, entries.created_at).where(in_shared)
        for message, at in self._connection.execute(messages).all():
            self.ids[records.Media] |= {*message.get("media", ())}
            if named := re.findall(r"/attachments/[\w.-]*[\w-]", message.get("text", "")):
                # Anybody can mention a file. The prompt that brought it was stored in the same commit.
                brought = among(files.path, named) & (files.updated_at == at)
                self._add(records.File, among(files.folder, self.shared) & brought)
