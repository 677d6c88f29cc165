"""The people on one platform, who keep the bot busy and take note of its replies."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import cycle
from random import Random
from time import monotonic

from botyard.channel import Place
from botyard.runtime.parts import REPEAT_MARK
from botyard.testing.platform import FakePlatform

_REPLY = re.compile(rf"({re.escape(REPEAT_MARK)})?re (\w+) (\w+)")


class Crowd:
    """The last person writes in a room, the three before in threads, and the others directly.

    On Slack and Discord, each mention in the room opens a new thread.
    """

    def __init__(self, fake: FakePlatform, size: int, seed: int) -> None:
        self.fake = fake
        self.people = range(1, size + 1)
        self.sent: dict[str, Place] = {}
        """Each message's tag, in the order of writing, and where its reply belongs."""
        self.outcomes: dict[str, str] = {}
        """What the reply to each answered message said."""
        self.answered_at: dict[str, float] = {}
        """When `unanswered` first came upon each reply."""
        self.strays: list[str] = []
        """Posts that are no reply to a message in their chat."""
        self._counts = Counter[str]()
        self._random = Random(f"{seed} {fake.channel}")
        self._speakers: Iterator[int] = cycle(self.people)
        self._threads: dict[int, Place] = {}
        self._latest: dict[Place, str] = {}
        self._posts_read = 0

    def unanswered(self) -> int:
        for post in self.fake.posts[self._posts_read :]:
            self._posts_read += 1
            reply = _REPLY.fullmatch(post.text)
            if reply and self.sent.get(reply[2]) == post.place:
                self._note(reply[2], reply[3], marked=bool(reply[1]))
            else:
                self.strays.append(post.text)
        return len(self.sent) - len(self.outcomes)

    async def write(self) -> None:
        """The next person sends up to three messages at once, so that there is an order to keep."""
        person = next(self._speakers)
        if person in self.people[-4:-1] and person not in self._threads:
            self._threads[person] = await self.fake.open_thread(person)
        room = person if person == self.people[-1] else None
        for _ in range(self._random.randint(1, 3)):
            tag = f"{self.fake.channel}{len(self.sent):06}"
            text = f"{self._random.choice(['hello', 'order'])} {tag}"
            said = await self.fake.say(text, person=person, room=room, place=self._threads.get(person))
            self.sent[tag] = said.place

    def figures(self, effects: Counter[str]) -> dict[str, int]:
        return {
            "chats": len(set(self.sent.values())),
            "messages sent": len(self.sent),
            "lost messages": self.unanswered(),
            "unmarked duplicates": self._counts["unmarked"],
            "repeated side effects": sum(max(effects[tag] - 1, 0) for tag in self.sent),
            "misordered replies": self._counts["misordered"],
            "marked repeats": self._counts["marked"],
            "side effects": sum(effects[tag] for tag in self.sent),
            "outcome-unknown calls": list(self.outcomes.values()).count("unknown"),
            "false successes": sum(
                said == "placed" and not effects[tag] for tag, said in self.outcomes.items()
            ),
            "stray posts": len(self.strays),
        }

    def _note(self, tag: str, outcome: str, *, marked: bool) -> None:
        place = self.sent[tag]
        self._counts["marked"] += marked
        self._counts["unmarked"] += tag in self.outcomes and not marked
        self._counts["misordered"] += tag < self._latest.get(place, "")
        self._latest[place] = max(tag, self._latest.get(place, ""))
        self.outcomes[tag] = outcome
        self.answered_at.setdefault(tag, monotonic())
