"""Pictures in the forms that every reader of books can show."""

import re
from base64 import b64encode
from io import BytesIO
from typing import NamedTuple

from lxml import etree
from PIL import Image

from crawler_project.web import media

_KEPT = {"PNG": "png", "JPEG": "jpeg", "MPO": "jpeg", "GIF": "gif"}
_READ = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "ICO", "TIFF")
_MOST_PIXELS = 40_000_000  # of a picture that must be converted
_LENGTH = re.compile(r"[\d.]+(?:p[xt]|[cm]m|in|em)?")
_FRAME = (
    '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}"'
    ' height="{height}"><image width="100%" height="100%" xlink:href="data:image/svg+xml;base64,{content}"/></svg>'
)


class Picture(NamedTuple):
    body: bytes
    extension: str
    media_type: str


def picture_of(body: bytes, media_type: str) -> Picture | None:
    """None if it is no picture that we can read."""
    if media_type == media.SVG:
        return _drawing(body)
    if not (image := opened(body)):
        return None
    if kind := _KEPT.get(image.format or ""):
        return Picture(body, kind, f"image/{kind}")
    kind, mode = ("png", "RGBA") if image.has_transparency_data else ("jpeg", "RGB")
    try:
        image.convert(mode).save(converted := BytesIO(), kind, quality=90)
    except (OSError, ValueError):
        return None
    return Picture(converted.getvalue(), kind, f"image/{kind}")


def opened(body: bytes) -> Image.Image | None:
    Image.init()
    try:
        image = Image.open(BytesIO(body), formats=[name for name in _READ if name in Image.OPEN])
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    return image if image.format in _KEPT or image.width * image.height <= _MOST_PIXELS else None


def _drawing(body: bytes) -> Picture | None:
    """EPUB allows less of SVG than sites use. As the picture within a plain one, it stays whole and can run nothing."""
    try:
        root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError:
        return None
    stated = [_LENGTH.fullmatch(root.get(side, "")) for side in ("width", "height")]
    box = re.findall(r"[\d.]+", root.get("viewBox", ""))[2:]
    width, height = [length[0] for length in stated if length] if all(stated) else box if len(box) == 2 else (300, 150)
    frame = _FRAME.format(width=width, height=height, content=b64encode(body).decode())
    return Picture(frame.encode(), "svg", media.SVG)
