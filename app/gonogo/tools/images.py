"""Pictures, within what every provider accepts."""

import base64
import re
import struct

from gonogo.journal.messages import Image

MAX_IMAGE_BYTES = 3_700_000
MAX_SIDE_PIXELS = 8000
_JPEG_FRAMES = (0xFFC0, 0xFFC1, 0xFFC2)
_SIGNATURES = re.compile(
    rb"(?P<png>\x89PNG\r\n\x1a\n.{16})|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a.{0,32}\0)"
    rb"|(?P<webp>RIFF.{4}WEBP)",
    re.DOTALL,
)


def image_type(head: bytes) -> str | None:
    found = _SIGNATURES.match(head)
    return f"image/{found.lastgroup}" if found else None


def as_image(content: bytes) -> Image:
    """Raises ValueError: a picture that the provider rejects would end the conversation."""
    media_type = image_type(content)
    if media_type is None:
        raise ValueError("it is not a PNG, JPEG, GIF or WebP image")
    if len(content) > MAX_IMAGE_BYTES:
        raise ValueError(f"it is over {MAX_IMAGE_BYTES / 1e6} MB")
    if _longest_side(content, media_type) > MAX_SIDE_PIXELS:
        raise ValueError(f"a side is over {MAX_SIDE_PIXELS} pixels")
    if media_type == "image/png" and b"IEND" not in content:
        raise ValueError("the file is cut off")
    return Image(media_type, base64.b64encode(content).decode())


def _longest_side(content: bytes, media_type: str) -> int:
    """Of the two formats that long screenshots and panoramas come in; otherwise 0."""
    if media_type == "image/png":
        return int(max(struct.unpack(">II", content[16:24])))
    at = 2
    while media_type == "image/jpeg" and at + 9 <= len(content):
        marker, length, height, width = struct.unpack_from(">HHxHH", content, at)
        if marker in _JPEG_FRAMES:
            return int(max(height, width))
        at += 2 + length
    return 0
