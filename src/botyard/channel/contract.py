"""What an adapter implements, and what the yard does for it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, Generic, Protocol, TypeAlias, TypeVar

from botyard.channel.errors import OutcomeUnknown, Undeliverable
from botyard.channel.messages import Incoming, Outgoing, Place, Preview, WebhookRequest, WebhookResponse
from botyard.channel.setting_up import Diagnosis, Guide, MenuItem
from botyard.common.clock import Clock
from botyard.common.enclosures import Attachment, Remark
from botyard.definitions.channels import ChannelSettings

SettingsT = TypeVar("SettingsT", bound=ChannelSettings)
WebhookHandler: TypeAlias = Callable[[WebhookRequest], Awaitable[WebhookResponse]]


class Host(Protocol):
    """The yard, as one bot's channel sees it."""

    @property
    def clock(self) -> Clock: ...

    async def receive(self, *events: Incoming) -> None:
        """Commit events, in order and all or none. Acknowledge them to the platform only after this."""

    def ready(self, identity: str) -> None:
        """Say that the channel is connected, and as whom. The yard sends nothing before this."""

    def warn(self, problem: str) -> None:
        """Tell the operator of something that does not stop the channel."""

    async def checkpoints(self) -> dict[str, str]:
        """Everything saved with `save` or `Incoming.checkpoint`."""

    async def save(self, checkpoint: Mapping[str, str]) -> None: ...

    async def room_moved(self, old_room: str, new_room: str) -> None: ...

    async def serve_webhook(self, handler: WebhookHandler) -> None:
        """Take POST requests to `/channels/BOT/CHANNEL` on the yard's listener, until `run` ends."""


class Channel(ABC, Generic[SettingsT]):
    """An adapter to one chat platform. Only `run`, `send` and `close` are required."""

    text_limit: ClassVar[int] = 2_000
    """The most that `measure` may give for one message."""
    has_buttons: ClassVar[bool] = False
    """Without them, the yard adds the choices to the text."""
    typing_lasts: ClassVar[float] = 5
    """Seconds until a typing mark needs renewing."""
    download_limit: ClassVar[int] = 0
    upload_limit: ClassVar[int] = 0
    """The largest file, in bytes, that the platform lets a bot fetch and send. Zero where it cannot."""

    def __init__(self, settings: SettingsT, host: Host) -> None:
        self.settings = settings
        self.host = host

    @abstractmethod
    async def run(self) -> None:
        """Connect, call `host.ready`, and pass events to `host.receive` until cancelled.

        If it raises, the yard reports why, calls `close`, backs off and starts a new instance.
        """

    @abstractmethod
    async def send(self, message: Outgoing) -> str:
        """Try once to post a message. Return its id, or raise a `ChannelError`."""

    @abstractmethod
    async def close(self) -> None:
        """Release connections, however far `run` got."""

    async def stand_by(self) -> None:
        """Called in place of `run` on the nodes of a yard that do not hold the connection, until cancelled.

        Sign in without polling or opening a socket, and call `host.ready`. The yard then uses `download`,
        `earlier`, `typing` and `link` for this node's turns, and posts nothing. A webhook should be served as
        in `run`. A checkpoint from here is kept only if it sorts after the one that is saved.
        """
        await asyncio.Event().wait()

    async def find_sent(self, message: Outgoing) -> str | None:
        """After a send with an unknown outcome: the message's id, or None if it is safe to send again.

        Where the platform cannot tell, raise `OutcomeUnknown`. It is then sent marked as a possible repeat.
        """
        raise OutcomeUnknown("the platform cannot list sent messages")

    async def typing(self, place: Place, active: bool) -> None:
        """Show, renew or clear the typing mark. Failures are ignored."""
        return

    def preview_pace(self, place: Place) -> float | None:
        """The least seconds between two calls of `show` in this place's room. None for no previews."""
        return None

    async def show(self, preview: Preview) -> str | None:
        """Show a reply in progress, or its next state. `Unavailable` delays it, and other failures end it.

        Return a handle on the message that holds it, or None for a draft that fades by itself. The handle is
        stored, so that `finish` and `withdraw` work after a restart. The first state shown is never more than
        a status, so a crash before the handle is stored leaves no half answer behind.
        """
        return None

    async def find_shown(self, preview: Preview, since: datetime) -> str | None:
        """After a first `show` with an unknown outcome: the handle, if there is a message to withdraw.

        Only the preview's key and place are given. No try to show it came before `since`.
        """
        return None

    async def finish(self, handle: str, message: Outgoing) -> str:
        """Turn a preview into this message, and return its id. Doing so twice must do no harm.

        Raise `Undeliverable` where that cannot be done. The yard then uses `send`, and withdraws the preview.
        """
        raise Undeliverable("this channel cannot edit messages")

    async def withdraw(self, place: Place, handle: str) -> None:
        """Remove a preview. One that is gone already is no failure."""
        return

    async def download(self, file: Attachment, most_bytes: int) -> bytes:
        """Raise `TooLarge` on passing `most_bytes`, and `Undeliverable` if it can never be fetched."""
        raise Undeliverable("this channel cannot fetch files")

    async def earlier(self, place: Place, before: str, count: int) -> list[Remark]:
        """Up to `count` of a thread's messages, oldest first: its first, and the last before an id."""
        return []

    def thread_under(self, room: str, message_id: str) -> str:
        """The thread in which to post under a message in a shared room. Empty where there can be none."""
        return ""

    def link(self, place: Place, person: str = "") -> str | None:
        """An address that opens the chat for a colleague or, for the direct chat of `person`, that person."""
        return None

    async def set_menu(self, commands: Sequence[MenuItem]) -> None:
        """Register the commands with the platform. Called once the channel is ready."""
        return

    async def diagnose(self) -> list[Diagnosis]:
        """Test the settings against the platform, without `run` and without changing or taking anything."""
        return []

    async def direct_place(self, person: str) -> Place:
        """Where to write to one person in private."""
        raise Undeliverable("this channel cannot begin a direct chat")

    def prepare(self, markdown: str) -> str:
        """Rewrite Markdown that the platform cannot show, such as tables, before it is split."""
        return markdown

    def measure(self, markdown: str) -> int:
        """How much of `text_limit` this text takes once `send` has rendered it."""
        return len(markdown)

    def pace(self, place: Place) -> tuple[int, float]:
        """The most messages to post in this place's room, and in how many seconds."""
        return 5, 5


@dataclass(frozen=True)
class ChannelPlugin:
    """What a `botyard.channels` entry point names. Importing it must not import the platform's SDK."""

    settings: type[ChannelSettings]
    adapter: str
    """The `Channel` subclass, as `module:Class`."""
    extra: str
    """The extra that installs what the adapter imports."""
    guide: Guide | None = None
    """The steps by which `botyard init` sets the platform up."""
