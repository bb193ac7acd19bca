"""Avatars. Decoding one can be slow, so call these from a thread."""

import io
import zlib
from typing import TYPE_CHECKING, Any

from core import UserError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 40_000_000
THUMBNAIL = (360, 540)
_COLOURS = ("#8a5a44", "#5b7563", "#566c8c", "#7d6089", "#8c6f3a", "#4f7a80")


def as_png(picture: bytes) -> bytes:
    image = _opened(picture)
    return picture if image.format == "PNG" else _saved(image.convert("RGBA"), "PNG")


def thumbnail(picture: bytes) -> bytes:
    """A small WebP for the gallery."""
    image = _opened(picture).convert("RGBA")
    image.thumbnail(THUMBNAIL)
    return _saved(image, "WEBP", quality=82)


def placeholder(name: str) -> bytes:
    """A PNG with the name's initial, for a card that has no picture."""
    from PIL import Image, ImageDraw

    image = Image.new("RGB", THUMBNAIL, _COLOURS[zlib.crc32(name.encode()) % len(_COLOURS)])
    initial = name[0].upper() if name[0].isascii() else ""  # all that Pillow's own font has
    centre = image.width / 2, image.height / 3  # the gallery shows the top square
    ImageDraw.Draw(image).text(centre, initial, "#f6efe4", anchor="mm", font_size=140)
    return _saved(image, "PNG")


def _opened(picture: bytes) -> "Image":
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(picture), formats=("PNG", "JPEG", "WEBP", "GIF"))
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.load()
    except Image.DecompressionBombError:
        raise UserError("The picture is larger than the limit of 40 megapixels.") from None
    except (OSError, ValueError, SyntaxError):
        raise UserError("The picture is not a readable PNG, JPEG, WebP or GIF.") from None
    return image


def _saved(image: "Image", kind: str, **options: Any) -> bytes:
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()
