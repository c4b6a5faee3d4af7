"""Pictures in the forms that every reader of books can show."""

from io import BytesIO
from typing import NamedTuple

from lxml import etree
from PIL import Image

from crawler_project.export.offline.sprites import SVG, read_sprite
from crawler_project.web import media

_KEPT = {"PNG": "png", "JPEG": "jpeg", "MPO": "jpeg", "GIF": "gif"}
_READ = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "ICO", "TIFF")
_MOST_PIXELS = 40_000_000  # of a picture that must be converted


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
    """A book may hold no script, and refer to nothing outside itself."""
    if not (sprite := read_sprite(body)):
        return None
    root = sprite[""]
    for element in root.iter():
        element.tag = f"{{{SVG}}}{element.tag}"
        if (href := element.attrib.pop("href", "")).startswith("data:") or href[1:] in sprite:
            element.set("{http://www.w3.org/1999/xlink}href", href)
    drawing = etree.Element(root.tag, dict(root.attrib), nsmap={None: SVG, "xlink": "http://www.w3.org/1999/xlink"})
    drawing.extend(root)
    etree.cleanup_namespaces(drawing)
    return Picture(etree.tostring(drawing, encoding="utf-8"), "svg", media.SVG)
