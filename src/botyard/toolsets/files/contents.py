"""The tools that take a whole file of any kind, out of either kind of folder."""

import hashlib
import mimetypes
from pathlib import Path, PurePosixPath

from pydantic import NonNegativeInt

from botyard.common.confinement import Unreadable
from botyard.common.documents import is_pdf, plain_text, text_of
from botyard.common.enclosures import Upload
from botyard.common.pictures import image_of, is_picture
from botyard.common.secrets import redact
from botyard.common.threads import in_thread
from botyard.common.words import TERMINAL
from botyard.runtime.contexts import CallContext
from botyard.runtime.finish import Finish
from botyard.runtime.inbox import UNATTENDED
from botyard.runtime.outbox import in_code
from botyard.runtime.step import Step
from botyard.tools import ToolError, ToolResult
from botyard.toolsets.files import real, virtual
from botyard.toolsets.files.folder import MB, from_top
from botyard.toolsets.files.operations import Filesystem
from botyard.toolsets.files.paging import page_of
from botyard.toolsets.parameters import Text


async def read_file(context: CallContext, path: Text, offset: NonNegativeInt = 0) -> str | ToolResult:
    """Read a file in your folder: text, a PDF or an image."""
    return await shown(await _content(context, path), path, offset)


async def shown(content: bytes, path: str, offset: int) -> str | ToolResult:
    """A file of any kind, as a model can take it."""
    binary = f"{from_top(path)} is a binary file of {len(content):,} bytes, which cannot be shown"
    try:
        if is_picture(path):
            return ToolResult(f"{from_top(path)} is this image.", [await image_of(content)])
        text = await text_of(content, path) if is_pdf(content) else plain_text(content)
    except Unreadable as problem:
        return f"{binary}: {problem}."
    return f"{binary} as text." if text is None else await in_thread(lambda: page_of(text, offset))


async def send_file(context: CallContext, path: Text, caption: str = "") -> Finish:
    """Send a file in your folder to this chat."""
    name, content = PurePosixPath(from_top(path)).name, await _content(context, path)
    if not content:
        raise ToolError(f"{name} was not sent: it is empty.")
    if await in_thread(lambda: _holds_a_secret(content)):
        raise ToolError(f"{name} was not sent: it holds one of the yard's secrets.")
    upload = Upload(name, _media_type(name), content)

    def posting(text: str, file: Upload | None) -> Finish:
        def post(step: Step) -> str:
            step.post(text, file=file)
            return f"Sent {name}."

        return Finish(post)

    address = context.conversation.address
    if address.channel in (TERMINAL, UNATTENDED):
        saved = await in_thread(lambda: _save(upload, context.facilities.state_folder / "sent"))
        return posting(f"{caption}\n\nSaved as {in_code(str(saved))}".strip(), None)
    # If the channel is down, the file waits in the outbox, and the courier says if it cannot go.
    if channel := context.facilities.connected(address):
        if not channel.upload_limit:
            raise ToolError(f"{name} was not sent: this channel takes no files.")
        if len(content) > channel.upload_limit:
            limit = f"{channel.upload_limit / MB:.3g} MB"
            raise ToolError(
                f"{name} was not sent: it has {len(content):,} bytes, and the limit here is {limit}."
            )
    return posting(caption, upload)


async def _content(context: CallContext, path: str) -> bytes:
    look = real.look if context.binding.folder else virtual.look
    return await look(_read, context, path)


def _read(files: Filesystem, path: str) -> bytes:
    return files.read(path)


def _holds_a_secret(content: bytes) -> bool:
    text = content.decode(errors="replace")
    return redact(text) != text


def _media_type(name: str) -> str:
    media_type, packing = mimetypes.guess_type(name)
    return media_type if media_type and not packing else "application/octet-stream"


def _save(upload: Upload, folder: Path) -> Path:
    """In a directory named for its content, so that it replaces no other file and a repeat adds none."""
    path = folder / hashlib.sha256(upload.content).hexdigest()[:8] / upload.name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(upload.content)
    return path
