"""What a message carries besides its words."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from botyard.channel import Attachment

PHOTO_SIDE = 1_600
"""Pixels. Telegram keeps a photo in several sizes, and models scale down what is larger than this."""
FILES = {
    "video": ("video.mp4", "video/mp4"),
    "video_note": ("video-message.mp4", "video/mp4"),
    "voice": ("voice.ogg", "audio/ogg"),
    "audio": ("audio.mp3", "audio/mpeg"),
    "document": ("file", ""),
}
"""The name and type of each kind of file, for one that comes without."""
DESCRIBED = {
    "animation": ("file_name",),
    "sticker": ("emoji",),
    "venue": ("title", "address"),
    "location": ("latitude", "longitude"),
    "contact": ("first_name", "last_name", "phone_number"),
    "poll": ("question",),
    "dice": ("emoji", "value"),
    "checklist": ("title",),
    "game": ("title",),
    "story": (),
    "paid_media": (),
    "rich_message": (),
}
"""What is put into words, and by which fields. The first counts, as a venue is a location too."""


class File(BaseModel):
    file_id: str
    file_name: str = ""
    mime_type: str = ""
    file_size: int | None = None
    width: int = 0
    height: int = 0

    @property
    def side(self) -> int:
        return max(self.width, self.height)

    def as_attachment(self, name: str, media_type: str, *, is_voice: bool = False) -> Attachment:
        name, media_type = self.file_name or name, self.mime_type or media_type
        return Attachment(self.file_id, name, media_type, self.file_size, is_voice)


class Media(BaseModel):
    model_config = ConfigDict(extra="allow")

    photo: list[File] = []

    @property
    def files(self) -> tuple[Attachment, ...]:
        if self.photo:
            smallest, *larger = sorted(self.photo, key=lambda size: size.side)
            fitting = [smallest, *(size for size in larger if size.side <= PHOTO_SIDE)]
            return (fitting[-1].as_attachment("photo.jpg", "image/jpeg"),)
        if self._extra("animation"):  # It is given as a document too, but is used like a sticker.
            return ()
        return tuple(
            File.model_validate(found).as_attachment(*defaults, is_voice=kind == "voice")
            for kind, defaults in FILES.items()
            if (found := self._extra(kind))
        )

    @property
    def attachments(self) -> tuple[str, ...]:
        for kind, fields in DESCRIBED.items():
            if found := self._extra(kind):
                details = ", ".join(str(found[field]) for field in fields if field in found)
                return (f"{kind.replace('_', ' ')} {details}".strip(),)
        return ()

    def _extra(self, kind: str) -> dict[str, Any] | None:
        found = (self.model_extra or {}).get(kind)
        return found if isinstance(found, dict) else None
