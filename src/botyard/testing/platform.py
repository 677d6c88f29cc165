"""What every fake platform can do, so that one test can run against all of them."""

from abc import ABC, abstractmethod
from base64 import b64decode
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from botyard.channel import Button, Place, Upload
from botyard.testing.server import LoopbackServer, until

_RED_SQUARE = b64decode(
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDABALDA4MChAODQ4SERATGCgaGBYWGDEjJR0oOjM9PDkzODdASFxOQERXRTc4UG1RV19i"
    "Z2hnPk1xeXBkeFxlZ2P/2wBDARESEhgVGC8aGi9jQjhCY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2NjY2Nj"
    "Y2NjY2NjY2P/wAARCAAQABADASIAAhEBAxEB/8QAFQABAQAAAAAAAAAAAAAAAAAAAAX/xAAUEAEAAAAAAAAAAAAAAAAAAAAA/8QA"
    "FQEBAQAAAAAAAAAAAAAAAAAABAb/xAAUEQEAAAAAAAAAAAAAAAAAAAAA/9oADAMBAAIRAxEAPwCOACqH/9k="
)
PHOTO = Upload("photo.jpg", "image/jpeg", _RED_SQUARE)


@dataclass(frozen=True)
class Post:
    """A message from the bot that the platform accepted."""

    id: str
    place: Place
    text: str
    """As the platform received it: Markdown, or plain text where formatting travels beside it."""
    buttons: tuple[Button, ...] = ()
    pings: bool = False
    """Whether it would have notified a person, role or room by mention."""
    file: Upload | None = None


@dataclass(frozen=True)
class Said:
    """A message from a person."""

    id: str
    place: Place
    """Where the bot's answer belongs."""


@dataclass(frozen=True)
class Fault:
    """What goes wrong with the bot's next post.

    - `rate_limit`: a 429 that asks for `retry_after` seconds.
    - `outage`: a 503, with nothing stored.
    - `forbidden`: the platform's permanent refusal.
    - `drop_before`, `drop_after`: the connection is cut before or after the post is stored.
    - `hang_after`: the post is stored, and the answer never comes.
    """

    kind: Literal["rate_limit", "outage", "forbidden", "drop_before", "drop_after", "hang_after"]
    retry_after: int = 1


class FakePlatform(LoopbackServer, ABC):
    """A chat platform on loopback, for a real SDK to talk to. People and rooms are numbered from 1."""

    channel: ClassVar[str]
    """Its key under `channels:`."""

    def __init__(self) -> None:
        super().__init__()
        self.posts: list[Post] = []
        """As they stand now: an edit replaces one, and a deletion removes it. A draft is never among them."""
        self.history: list[Post] = []
        """Every state that people have been shown, of posts, edits, streams and drafts alike."""
        self.menu: list[str] = []
        """The names of the commands that the bot has registered."""
        self.typing: list[Place] = []
        """Each typing mark that the bot has shown."""
        self.faults: deque[Fault] = deque()
        """Append to this. Each try to post takes one."""
        self.edit_faults: deque[Fault] = deque()
        """Likewise for each try to show a draft, or to edit, extend or end a message."""
        self.violations: list[str] = []
        """Requests that were refused for breaking one of the platform's limits."""

    @abstractmethod
    def settings(self, *, bad_token: bool = False) -> dict[str, Any]:
        """The channel's settings, without `allow`, that point a bot at this fake."""

    @abstractmethod
    def person_id(self, person: int) -> str: ...

    @abstractmethod
    def room_id(self, room: int) -> str: ...

    @abstractmethod
    async def say(
        self,
        text: str,
        *,
        person: int = 1,
        room: int | None = None,
        place: Place | None = None,
        mention: bool = True,
        reply_to: Post | Said | None = None,
        from_bot: bool = False,
        photo: bool = False,
        files: Sequence[Upload] = (),
    ) -> Said:
        """Write to the bot: directly, or in a shared `room`, or in the `place` of an earlier message.

        It returns at once, also while the bot is down, and the platform delivers as the real one would.
        `mention` applies outside direct chats. Person 1 is named "Person 1". Several images are an album, and
        one of the type `audio/ogg` is a voice note.
        """

    @abstractmethod
    async def open_thread(self, room: int) -> Place:
        """Make a thread or topic that the bot has no part in yet."""

    @abstractmethod
    async def press(self, post: Post, label: str, *, person: int = 1) -> None: ...

    async def press_stop(self, place: Place, *, person: int = 1) -> None:
        """Stop the bot in the platform's own way."""
        await self.say("/stop", place=place, person=person)

    @abstractmethod
    async def redeliver(self, said: Said) -> None:
        """Deliver a message once more, although it may have been acknowledged."""

    async def wait_for_posts(self, count: int) -> list[Post]:
        await until(lambda: len(self.posts) >= count)
        return list(self.posts)

    async def wait_for_text(self, text: str) -> Post:
        return await until(lambda: next((post for post in self.posts if text in post.text), None))
