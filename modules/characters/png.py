"""A PNG's text chunks, read and written without touching its pixels."""

import struct
import zlib
from collections.abc import Container, Iterator, Mapping

from core import UserError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_CHUNKS = 100_000
MAX_TEXT_BYTES = 12_000_000
_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")


def take_texts(image: bytes, keys: Container[str]) -> tuple[dict[str, bytes], bytes]:
    """The texts stored under `keys`, wherever they stand, and the image without them."""
    found: dict[str, tuple[bytes, bytes]] = {}
    rest = [SIGNATURE]
    for kind, whole in _chunks(image):
        key, _, body = whole[8:-4].partition(b"\0") if kind in _TEXT_KINDS else (b"", b"", b"")
        if (name := key.decode("latin-1").lower()) in keys:
            found[name] = kind, body
        else:
            rest.append(whole)
    return {name: _text(*chunk) for name, chunk in found.items()}, b"".join(rest)


def with_texts(image: bytes, texts: Mapping[str, bytes]) -> bytes:
    """The texts go before the pixels, where even a reader that stops early finds them."""
    header, *rest = (whole for _, whole in _chunks(image))
    added = [_chunk(b"tEXt", key.encode() + b"\0" + text) for key, text in texts.items()]
    return b"".join([SIGNATURE, header, *added, *rest])


def _chunks(image: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = len(SIGNATURE)
    for _ in range(MAX_CHUNKS):
        end = start + 12 + int.from_bytes(image[start : start + 4])
        if end > len(image):
            raise UserError("The PNG is cut short. Download it again.")
        yield (kind := image[start + 4 : start + 8]), image[start:end]
        if kind == b"IEND":
            return
        start = end
    raise UserError(f"The PNG has more than the limit of {MAX_CHUNKS:,} chunks.")


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def _text(kind: bytes, body: bytes) -> bytes:
    packed = kind == b"zTXt" or (kind == b"iTXt" and body[:1] == b"\1")
    if kind != b"tEXt":
        body = body[1:] if kind == b"zTXt" else body[2:].split(b"\0", 2)[-1]
    try:
        text = zlib.decompressobj().decompress(body, MAX_TEXT_BYTES + 1) if packed else body
    except zlib.error:
        raise UserError("The card in this PNG is damaged.") from None
    if len(text) > MAX_TEXT_BYTES:
        raise UserError("The card in this PNG is larger than the limit of 8 MB.")
    return text
