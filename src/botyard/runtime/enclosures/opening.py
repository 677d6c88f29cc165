"""Turning an attached file into what a model can take: an image, or text."""

import mimetypes
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from botyard.common.confinement import Unreadable
from botyard.common.documents import plain_text, text_of
from botyard.common.enclosures import Attachment, Upload
from botyard.common.images import Image
from botyard.common.pictures import image_of, is_picture
from botyard.models.transcription import transcribe
from botyard.runtime.caps import caps_on
from botyard.runtime.enclosures.fetching import Fetcher
from botyard.runtime.planning import Caller

Kind: TypeAlias = Literal["image", "voice note", "recording", "file"]


@dataclass(frozen=True)
class Opened:
    name: str
    kind: Kind
    content: bytes | None = field(default=None, repr=False)
    """None if it could not be fetched."""
    text: str = ""
    is_plain: bool = False
    """The text is the file's own, and was not extracted."""
    image: Image | None = None
    problem: str = ""
    """Why there is neither text nor an image."""


async def open_file(caller: Caller, fetcher: Fetcher, file: Attachment) -> Opened:
    name, kind, content = file.name, _kind(file), None
    try:
        content = await fetcher.file(file)
        if not content:
            raise Unreadable("it is empty")
        if kind == "file":
            text = await text_of(content, name)
            return Opened(name, kind, content, text, is_plain=text == plain_text(content))
        if kind != "image":
            return Opened(name, kind, content, await _speech(caller, Upload(name, file.media_type, content)))
        if not _sees(caller):
            raise Unreadable("my model cannot see images")
        return Opened(name, kind, content, image=await image_of(content))
    except Unreadable as problem:
        return Opened(name, kind, content, problem=str(problem).rstrip("."))


def _sees(caller: Caller) -> bool:
    is_local = caller.setup.model(caller.scope).name.startswith("local:")
    return caller.scope.agent.model[0].vision and not is_local


def _kind(file: Attachment) -> Kind:
    if file.is_voice:
        return "voice note"
    if (file.media_type or mimetypes.guess_type(file.name)[0] or "").startswith("audio/"):
        return "recording"
    return "image" if is_picture(file.name, file.media_type) else "file"


async def _speech(caller: Caller, recording: Upload) -> str:
    scope, facilities, actor = caller.scope, caller.facilities, caller.input.actor
    if await facilities.store.read(lambda tx: any(cap.is_reached for cap in caps_on(tx, scope, actor))):
        raise Unreadable("a limit on spending has been reached")
    return await transcribe(recording, scope.bot.voice, scope.agent.model[0], facilities.env, facilities.root)
