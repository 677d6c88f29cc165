"""What travels with a message besides its words."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Attachment:
    """A file that `download` can fetch."""

    handle: str
    """All that `download` needs. It is stored, so it holds no secret and still works after a restart."""
    name: str
    media_type: str = ""
    size: int | None = None
    is_voice: bool = False


@dataclass(frozen=True)
class Remark:
    """A message that was not written to the bot just now, but belongs to what was."""

    speaker: str
    """A name, or empty for the bot itself."""
    text: str
    files: tuple[Attachment, ...] = ()


@dataclass(frozen=True)
class Upload:
    name: str
    media_type: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Enclosures:
    """What must be fetched or read before an input can be put to a model."""

    files: tuple[Attachment, ...] = ()
    album: str = ""
    quoted: Remark | None = None
    thread_before: str = ""
    """The input's message id, if the bot is new to its thread."""

    def __bool__(self) -> bool:
        return bool(self.files or self.quoted or self.thread_before)
