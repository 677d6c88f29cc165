"""Who speaks next in a group of bots. It is stored in the sender's wait between speakers."""

import re
from typing import Self

from pydantic import BaseModel

from botyard.agent.prompt import SILENCE


class Discussion(BaseModel):
    group: str
    members: list[str]
    rounds_left: int
    said: list[tuple[str, str]]
    this_round: list[str] = []
    next_round: list[str] = []
    heard: dict[str, int] = {}
    """How much of `said` each member has been told."""

    @classmethod
    def begin(cls, group: str, members: list[str], rounds: int, sender: str, text: str) -> Self:
        """Those who are mentioned speak first or, if none is, everybody."""
        discussion = cls(group=group, members=members, rounds_left=rounds - 1, said=[(sender, text)])
        discussion.this_round = discussion._mentioned(text) or list(members)
        return discussion

    @property
    def speaker(self) -> str | None:
        return next(iter(self.this_round), None)

    def brief(self) -> tuple[str, str]:
        """The next speaker, and what it needs to be told."""
        speaker = self.this_round[0]
        news = [line for line in self.said[self.heard.get(speaker, 0) :] if line[0] != speaker]
        self.heard[speaker] = len(self.said)
        others = ", ".join(f"@{member}" for member in self.members if member != speaker)
        advice = f"Mention {others} only if you need an answer from them. " if others else ""
        return (
            speaker,
            f"{_as_text(news)}\n\n(You are @{speaker}. {advice}To pass, answer exactly {SILENCE}.)",
        )

    def hear(self, text: str) -> None:
        """Take the speaker's answer. An empty one is a pass."""
        speaker = self.this_round.pop(0)
        if text:
            self.said.append((speaker, text))
        due_anyway = {speaker, *self.this_round, *self.next_round}
        self.next_round += [member for member in self._mentioned(text) if member not in due_anyway]
        if not self.this_round and self.rounds_left:
            self.this_round, self.next_round = self.next_round, []
            self.rounds_left -= 1

    def minutes(self) -> str:
        unfinished = (
            "\n\n(The discussion was cut off at its limit.)" if self.this_round or self.next_round else ""
        )
        return f"{_as_text(self.said[1:]) or 'Everybody passed.'}{unfinished}"

    def _mentioned(self, text: str) -> list[str]:
        by_name = {member.lower(): member for member in self.members}
        names = re.findall(r"(?<![\w.])@([\w-]*\w)", text.lower())
        return list(dict.fromkeys(by_name[name] for name in names if name in by_name))


def _as_text(lines: list[tuple[str, str]]) -> str:
    return "\n\n".join(f"{speaker}: {text}" for speaker, text in lines)
