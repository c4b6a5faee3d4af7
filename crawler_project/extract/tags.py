"""HTML's start tags with their places in the source, so that a page can be edited and otherwise left as it is.

Parsers give a tree, and write it back in their own way.
"""

import html
import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from typing import NamedTuple

from crawler_project.web.markup import ATTRIBUTE, ATTRIBUTE_NAME, COMMENT, EQUALS, NAME, TAG_END, VALUE

_ATTRIBUTE = re.compile(rf"({ATTRIBUTE_NAME})(?:{EQUALS}({VALUE}))?")
_TOKEN = re.compile(rf"{COMMENT}|</[^>]*+>?|<({NAME}){ATTRIBUTE}*+{TAG_END}", re.S)
_END_OF_TEXT = {
    name: re.compile(rf"</{name}[\s/>]|\Z", re.A | re.I) for name in ("script", "style", "textarea", "title", "xmp")
}
_REFERENCE = re.compile(r"&(?:#[0-9]{1,8};?|#[xX][0-9a-fA-F]{1,8};?|(\w+[;=]?))", re.A)
_OPENING = re.compile(
    rf"(?:\xef\xbb\xbf)?(?:\s*+(?:{COMMENT}|<(?:html|head)(?=[\s/>]){ATTRIBUTE}*+{TAG_END}))*+".encode(), re.I | re.S
)

Edit = tuple[int, int, str]  # what replaces the source from one place to another


class Tag(NamedTuple):
    name: str
    start: int
    end: int
    text_end: int  # where the text of a <style> and its like ends


class Attribute(NamedTuple):
    start: int
    value_start: int  # at its quote; `end` if there is no value
    end: int
    quote: str
    raw: str


def start_tags(source: str) -> Iterator[Tag]:
    position = 0
    while match := _TOKEN.search(source, position):
        position = end = match.end()
        if match[1]:
            name = match[1].lower()
            if name in _END_OF_TEXT and source[end - 2] != "/" and (closing := _END_OF_TEXT[name].search(source, end)):
                position = closing.start()
            yield Tag(name, match.start(), end, position)


def attributes(source: str, tag: Tag) -> dict[str, Attribute]:
    """By name in lower case. Of two with one name the first counts."""
    found: dict[str, Attribute] = {}
    for match in _ATTRIBUTE.finditer(source, tag.start + 1 + len(tag.name), tag.end):
        raw = match[2] or ""
        quote = raw[0] if raw.startswith(('"', "'")) else ""
        end = match.end()
        attribute = Attribute(match.start(), end - len(raw), end, quote, raw[len(quote) :].removesuffix(quote))
        found.setdefault(match[1].lower(), attribute)
    return found


def unescape(value: str) -> str:
    """As in an attribute, where `?a=1&copy=2` holds no ©."""
    return _REFERENCE.sub(lambda m: html5.get(m[1], m[0]) if m[1] else html.unescape(m[0]), value)


def edited(source: str, edits: Iterable[Edit]) -> str:
    parts: list[str] = []
    position = 0
    for start, end, text in sorted(edits):
        parts += source[position:start], text
        position = end
    return "".join([*parts, source[position:]])


def with_opening(page: bytes, markup: str, *, is_xml: bool = False) -> bytes:
    """Puts ASCII `markup` at the start of a page's head, before anything that can run or load."""
    place = opening.end() if (opening := _OPENING.match(page)) else 0
    if is_xml and not re.search(rb"<head(?:\s[^>]*)?(?<!/)>", page[:place]):  # XML implies no element
        markup = f"<head>{markup}</head>" if b"<html" in page[:place] else ""
    return page[:place] + markup.encode() + page[place:]
