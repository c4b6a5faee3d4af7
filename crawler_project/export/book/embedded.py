"""The pictures that main text drops, since they have no address or no `<img>`: `data:` URLs, `<svg>` and `<object>`."""

import html
import re
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from w3lib.url import parse_data_uri

from crawler_project.extract.tags import Edit, Tag, attributes, edited, start_tags, unescape
from crawler_project.web import media

_HINT = re.compile(r"""src=["']?data:image/|<svg|<object|<embed""", re.I)
_SVG_TAG = re.compile(r"<(/?)svg\b", re.I)
_PICTURE_FILE = re.compile(rf"\.(?:{media.PICTURE_ENDING})(?:[?#]|$)")
_LARGEST_ICON = 64  # pixels
_LONGEST_PLACEHOLDER = 150  # characters of a `data:` URL


class Embedded(NamedTuple):
    url: str  # made up
    media_type: str
    body: bytes


def with_images(page: str, lazy: Sequence[str]) -> tuple[str, list[Embedded]]:
    """The page with an `<img>` in the place of each, and the content of those that have no address."""
    edits: list[Edit] = []
    found: list[Embedded] = []
    for tag in start_tags(page) if _HINT.search(page) else ():
        if tag.name not in ("img", "svg", "object", "embed") or (edits and tag.start < edits[-1][1]):
            continue
        values = {name: unescape(attribute.raw) for name, attribute in attributes(page, tag).items()}
        end, url = tag.end, values.get("data") or values.get("src") or ""
        if picture := _drawing(page, tag, values) if tag.name == "svg" else _data(url, values, lazy):
            end, url = _end_of_drawing(page, tag) if tag.name == "svg" else end, picture.url
            found.append(picture)
        elif tag.name in ("img", "svg") or not _PICTURE_FILE.search(url):
            continue
        image = f'<img src="{html.escape(url)}" alt="{html.escape(values.get("alt") or values.get("aria-label", ""))}">'
        edits.append((tag.start, end, image + page[tag.start : tag.end] * (tag.name == "object")))
    return edited(page, edits), found


def _embedded(media_type: str, body: bytes) -> Embedded:
    return Embedded(f"https://embedded.invalid/{sha256(body).hexdigest()[:20]}", media_type, body)


def _data(url: str, values: dict[str, str], lazy: Sequence[str]) -> Embedded | None:
    if url.startswith("data:image/") and len(url) > _LONGEST_PLACEHOLDER and values.keys().isdisjoint(lazy):
        with suppress(ValueError):
            content = parse_data_uri(url)
            return _embedded(content.media_type, content.data)
    return None


def _drawing(page: str, tag: Tag, values: dict[str, str]) -> Embedded | None:
    """None for an icon, and for a formula, which the main text has as TeX."""
    size = re.match(r"[\d.]+(?=(?:px|pt)?$)", values.get("width", ""))
    is_large = float(size[0].partition(".")[0] or 0) > _LARGEST_ICON if size else False
    markup = page[tag.start : _end_of_drawing(page, tag)]
    is_figure = not size and ("</text>" in markup or "<figure" in page[max(tag.start - 100, 0) : tag.start])
    if not (is_large or is_figure) or values.get("aria-hidden") == "true" or "data-mml-node" in markup:
        return None
    spaces = {"xmlns": "2000/svg", "xmlns:xlink": "1999/xlink"}
    declared = "".join(f' {name}="http://www.w3.org/{path}"' for name, path in spaces.items() if name not in values)
    markup = f"<svg{declared}{markup[4:]}".replace("&nbsp;", "&#160;").replace("<br>", "<br/>")
    return _embedded(media.SVG, markup.encode(errors="replace"))


def _end_of_drawing(page: str, tag: Tag) -> int:
    depth = 0
    for part in _SVG_TAG.finditer(page, tag.start) if page[tag.end - 2] != "/" else ():
        if not (depth := depth + (-1 if part[1] else 1)):
            return page.find(">", part.end()) + 1 or len(page)
    return tag.end
