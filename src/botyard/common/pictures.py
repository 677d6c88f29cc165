"""Anybody's picture, as an image that models take."""

import io
import mimetypes

from botyard.common.confinement import Confinement, Unreadable
from botyard.common.images import Image

LONGEST_SIDE = 1600
"""Pixels. Providers scale down what is much larger, and charge for it all the same."""
LARGEST = 1_400_000
MOST_PIXELS = 100_000_000
SCALING = Confinement(seconds=30, megabytes=1500, at_once=2)

_TAKEN = ("JPEG", "PNG", "WEBP")
_CONVERTED = ("GIF", "BMP", "TIFF", "AVIF")


def is_picture(name: str, media_type: str = "") -> bool:
    kinds = (media_type, mimetypes.guess_type(name, strict=False)[0] or "")
    return any(kind.startswith("image/") and "svg" not in kind for kind in kinds)


async def image_of(content: bytes) -> Image:
    """Upright, within the limits and without the camera's notes. Raises `Unreadable`."""
    return await SCALING.run(_fitted, content)


def _fitted(content: bytes) -> Image:
    import PIL.Image
    import PIL.ImageOps

    too_many_pixels = Unreadable(f"it has over {MOST_PIXELS // 1_000_000} megapixels")
    try:
        opened = PIL.Image.open(io.BytesIO(content), formats=(*_TAKEN, *_CONVERTED))
    except PIL.UnidentifiedImageError:
        raise Unreadable("it is not a JPEG, PNG, WebP, GIF, BMP, TIFF or AVIF image") from None
    except PIL.Image.DecompressionBombError:
        raise too_many_pixels from None
    if opened.width * opened.height > MOST_PIXELS:
        raise too_many_pixels

    fits = max(opened.size) <= LONGEST_SIDE and len(content) <= LARGEST
    if fits and opened.format in _TAKEN and not opened.getexif():
        opened.load()  # A provider would refuse the whole request for a damaged one.
        return Image(content, PIL.Image.MIME[opened.format])

    opened.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    upright = PIL.ImageOps.exif_transpose(opened).convert("RGBA")
    flat = PIL.Image.new("RGB", upright.size, "white")
    flat.paste(upright, mask=upright)
    for quality in (90, 50):
        flat.save(saved := io.BytesIO(), "JPEG", quality=quality)
        if saved.tell() <= LARGEST:
            break
    return Image(saved.getvalue(), "image/jpeg")
