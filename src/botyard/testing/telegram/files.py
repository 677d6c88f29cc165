"""The files that Telegram holds, and which of them it shows as photos."""

import mimetypes
import struct
from collections.abc import Sequence

from aiohttp import web

from botyard.channel import Upload
from botyard.testing.platform import PHOTO
from botyard.testing.telegram.rules import Json, Refusal, Violation

MB = 1024 * 1024
_PNG = b"\x89PNG\r\n\x1a\n"
_KINDS = {
    "image/jpeg": "photo",
    "image/png": "photo",
    "image/webp": "photo",
    "audio/ogg": "voice",
    "audio/mpeg": "audio",
    "video/mp4": "video",
}


class Files:
    """Unlike Telegram, it keeps a photo's bytes as they came."""

    def __init__(self) -> None:
        self.held: dict[str, Upload] = {}

    def attach(self, uploads: Sequence[Upload]) -> list[Json]:
        """The fields of a person's message for each file. Only as documents can any files go together."""
        kinds = [_KINDS.get(upload.media_type, "document") for upload in uploads]
        if len(kinds) > 1 and not set(kinds) <= {"photo", "video"}:
            kinds = ["document"] * len(kinds)
        return [self.fields(kind, upload) for kind, upload in zip(kinds, uploads, strict=True)]

    def fields(self, kind: str, upload: Upload) -> Json:
        if kind == "photo":
            sizes = [(PHOTO, 90), (upload, 1_280)]
            return {kind: [self._hold(image) | {"width": side, "height": side} for image, side in sizes]}
        details: Json = {"mime_type": upload.media_type}
        details |= {} if kind == "voice" else {"file_name": upload.name}
        details |= {} if kind == "document" else {"duration": 1}
        details |= {"width": 640, "height": 360} if kind == "video" else {}
        return {kind: self._hold(upload) | details}

    async def get_file(self, form: Json) -> Json:
        file_id = form.get("file_id", "")
        if file_id not in self.held:
            raise Refusal(400, "Bad Request: invalid file_id")
        if len(self.held[file_id].content) > 20 * MB:
            raise Refusal(400, "Bad Request: file is too big")
        return self._described(file_id) | {"file_path": f"files/{file_id}"}

    async def serve(self, file_id: str) -> web.Response:
        return (
            web.Response(body=self.held[file_id].content)
            if file_id in self.held
            else web.Response(status=404)
        )

    def _hold(self, upload: Upload) -> Json:
        file_id = f"file{len(self.held)}"
        self.held[file_id] = upload
        return self._described(file_id)

    def _described(self, file_id: str) -> Json:
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(self.held[file_id].content)}


def read_upload(kind: str, form: Json) -> Upload:
    """The `photo` or `document` in a bot's request."""
    part = form.get(kind)
    part = form.get(part.removeprefix("attach://")) if isinstance(part, str) else part
    if not isinstance(part, web.FileField):
        raise Violation(f"there is no {kind} in the request")
    content = part.file.read()
    if not content:
        raise Violation("file must be non-empty")
    if len(content) > 50 * MB:
        raise Refusal(413, "Request Entity Too Large")
    if kind == "photo":
        _check_photo(content)
    return Upload(part.filename, mimetypes.guess_type(part.filename)[0] or part.content_type, content)


def _check_photo(content: bytes) -> None:
    if len(content) > 10 * MB:
        raise Violation(f"file of size {len(content)} bytes is too big for a photo")
    if content.startswith(_PNG) and len(content) >= 24:  # The fake measures no other format.
        short, long = sorted(struct.unpack(">II", content[16:24]))
        if short + long > 10_000 or long > 20 * short:
            raise Refusal(400, "Bad Request: PHOTO_INVALID_DIMENSIONS")
    elif not content.startswith((b"\xff\xd8\xff", b"RIFF")):
        raise Refusal(400, "Bad Request: IMAGE_PROCESS_FAILED")
