"""Files that people send: pictures stay pictures, and documents become text."""

import hashlib
import io
from pathlib import Path

from core.base.disk import write_atomic
from core.base.errors import UserError
from core.base.redaction import redact
from core.base.text import clip
from core.messages import Attachment

MAX_BYTES = 20_000_000
MAX_PER_MESSAGE = 10
MAX_TEXT = 2_000_000
MAX_PAGES = 1000
MAX_PIXELS = 80_000_000
LONGEST_SIDE = 1568  # models scale larger pictures down anyway
_PICTURES = ("PNG", "JPEG", "WEBP", "GIF")


def save(folder: Path, name: str, data: bytes) -> Attachment:
    """Keep a file, whose kind is judged by its content. This can be slow: use a thread."""
    name = clip(redact(name).replace("\\", "/").rpartition("/")[2], 120) or "file"
    if len(data) > MAX_BYTES:
        raise UserError(f"{name} is larger than the limit of 20 MB.")
    if data.startswith(b"%PDF-"):
        mime, text = "application/pdf", pdf_text(name, data)
    elif picture := _picture(name, data):
        (mime, data), text = picture, ""
    else:
        mime, text = "text/plain", _plain_text(name, data)
    if len(text) > MAX_TEXT:
        raise UserError(f"{name} has more than the limit of {MAX_TEXT:,} characters.")
    file = hashlib.sha256(data).hexdigest()[:32]
    write_atomic(folder / file, data)
    return Attachment(name, mime, file, redact(text))


def pdf_text(name: str, data: bytes) -> str:
    from pypdf import PdfReader

    try:
        pages = PdfReader(io.BytesIO(data)).pages
        if len(pages) > MAX_PAGES:
            raise UserError(f"{name} has more than the limit of {MAX_PAGES:,} pages.")
        text = "\n\n".join(page.extract_text() for page in pages).strip()
    except UserError:
        raise
    except Exception:  # pypdf raises many kinds on a damaged file
        raise UserError(f"{name} is damaged or locked with a password.") from None
    if not text:
        raise UserError(f"{name} has no text in it. If it is a scan, send it as a picture.")
    return text


def _picture(name: str, data: bytes) -> tuple[str, bytes] | None:
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(data), formats=_PICTURES)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.load()
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError:
        raise UserError(f"{name} is larger than the limit of 80 megapixels.") from None
    except OSError:
        raise UserError(f"{name} is a damaged picture.") from None
    if image.format in ("PNG", "JPEG") and max(image.size) <= LONGEST_SIDE:
        return f"image/{image.format.lower()}", data
    smaller = ImageOps.exif_transpose(image).convert("RGBA")
    smaller.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    flat, output = Image.new("RGB", smaller.size, "white"), io.BytesIO()
    flat.paste(smaller, mask=smaller)
    flat.save(output, "JPEG", quality=88)
    return "image/jpeg", output.getvalue()


def _plain_text(name: str, data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{name} is not a picture, a PDF or UTF-8 text, so I cannot read it.")
    return text.replace("\r\n", "\n")
