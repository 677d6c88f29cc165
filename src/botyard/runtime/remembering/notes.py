"""A bot's memory, as one turn may see and change it."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from botyard.common.words import Audience, Role
from botyard.runtime.remembering.audiences import Viewer
from botyard.store import Transaction
from botyard.store.records import Memory, Omission
from botyard.tools import ToolError

# In characters. Notes are part of every request, so they are few.
FOR_THE_BOT = 4000
FOR_A_PERSON = 4000
FOR_A_GUEST = 500
FOR_A_ROOM = 6000


def folded(text: str) -> str:
    """As texts are compared: whatever their case, spacing and encoding of accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class Notes:
    """It holds a transaction, so it must not be kept. Whatever cannot be done raises `ToolError`."""

    tx: Transaction
    viewer: Viewer

    def visible(self) -> list[Memory]:
        """The oldest first. What a person saved in a room follows them to their direct chat, never back."""
        viewer = self.viewer
        notes = self._find(audience=viewer.visible)
        if viewer.here == Audience.person(viewer.principal):
            notes += self._find(principal=viewer.principal)
        return sorted(set(notes), key=attrgetter("id"))

    def listing(self) -> str:
        """The same for every speaker in a room, so that providers can cache it."""
        shared, own = [], []
        for note in self.visible():
            if note.audience == self.viewer.everyone:
                shared.append(f"- {note.text}")
            else:
                own.append(
                    f"- {note.text}" if self.viewer.in_private else f"- ({note.principal}) {note.text}"
                )
        whose = "this person" if self.viewer.in_private else "people in this room"
        sections = {"For the whole bot (target memory):": shared, f"For {whose} (target user):": own}
        return "\n".join(line for title, lines in sections.items() if lines for line in (title, *lines))

    def add(self, audience: str, text: str) -> None:
        author = self.viewer.principal
        if all(folded(note.text) != folded(text) for note in self._find(audience=audience, principal=author)):
            self.tx.memories.add(
                Memory(
                    bot=self.viewer.bot,
                    audience=audience,
                    principal=author,
                    text=text,
                    created_at=self.tx.now,
                )
            )

    def replace(self, audience: str, old: str, text: str) -> None:
        note = self._only(audience, old)
        # A note that reached a direct chat from a room must not carry the new words back there.
        self.tx.memories.update(note, text=text, audience=audience, principal=self.viewer.principal)

    def remove(self, audience: str, old: str) -> None:
        self.tx.memories.delete(id=self._only(audience, old).id)

    def forget(self, text: str) -> tuple[int, int]:
        """Return how many notes went, and how many that are in sight are not the speaker's to change."""
        viewer = self.viewer
        in_sight = set(self.visible())
        matches = {
            note for note in in_sight | {*self._find(principal=viewer.principal)} if _holds(note, text)
        }
        gone = {note for note in matches if viewer.may_change(note.audience, note.principal)}
        for note in gone:
            self.tx.memories.delete(id=note.id)

        if any(note.audience == viewer.everyone for note in gone):
            covered = viewer.everyone
        else:
            covered = viewer.here if viewer.here and viewer.may_change(viewer.here, "") else ""
        self.omit(text, covered)
        # A count of those out of sight would tell a room what its speaker keeps in private.
        return len(gone & in_sight), len(matches - gone)

    def omit(self, text: str, audience: str) -> None:
        """Keep from recall the earlier turns that hold it: the speaker's, and all within that audience."""
        same: dict[str, Any] = {
            "bot": self.viewer.bot,
            "principal": self.viewer.principal,
            "audience": audience,
            "text": folded(text),
        }
        self.tx.omissions.delete(**same)
        self.tx.omissions.add(Omission(**same, created_at=self.tx.now))

    def allowances(self, audience: str) -> Iterator[tuple[str, int, int]]:
        """Those that a note for this audience counts against: whose, the characters used, and the most."""
        viewer = self.viewer
        if audience == viewer.everyone:
            yield "the bot's notes", _size(self._find(audience=audience)), FOR_THE_BOT
            return
        own = [note for note in self._find(principal=viewer.principal) if note.audience != viewer.everyone]
        yield "this person's notes", _size(own), FOR_A_GUEST if viewer.role is Role.GUEST else FOR_A_PERSON
        yield "this chat's notes", _size(self._find(audience=audience)), FOR_A_ROOM

    def _only(self, audience: str, old: str) -> Memory:
        everyone = self.viewer.everyone
        target = [note for note in self.visible() if (note.audience == everyone) == (audience == everyone)]
        matches = [note for note in target if _holds(note, old)]
        if not matches:
            raise ToolError(f"No note of that target contains '{old}'. The action read lists them.")
        allowed = [note for note in matches if self.viewer.may_change(note.audience, note.principal)]
        if not allowed:
            raise ToolError(f"That note is from {matches[0].principal}. Only they or an owner can change it.")
        exact = [note for note in allowed if folded(note.text) == folded(old)]
        if len(allowed) > 1 and not exact:
            raise ToolError(f"{len(allowed)} notes contain '{old}'. Give more of the one that you mean.")
        return min(exact or allowed, key=lambda note: note.principal != self.viewer.principal)

    def _find(self, **where: object) -> list[Memory]:
        return self.tx.memories.find(bot=self.viewer.bot, **where)


def _holds(note: Memory, text: str) -> bool:
    return folded(text) in folded(note.text)


def _size(notes: list[Memory]) -> int:
    return sum(len(note.text) for note in notes)
