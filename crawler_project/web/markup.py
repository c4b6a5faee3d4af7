"""The one way in which a page becomes a tree, and the patterns by which markup is read without one.

The patterns follow HTML's tokenizer and never backtrack, so their time is linear whatever the page.
"""

import re
from html.entities import html5
from typing import Any, NamedTuple

from crawler_project.web.patterns import lazy

MAX_ATTRIBUTES = 2000  # the parser's time grows with the square of their number on one tag
MAX_DEPTH = 2048  # where libxml2 stops, since its version 2.13
TOO_DEEP = "nested too deeply"

_S = r"\t\n\f\r "
NAME = rf"[a-zA-Z][^{_S}/>]*+"
ATTRIBUTE_NAME, EQUALS, VALUE = rf"[^{_S}/>][^{_S}/>=]*+", rf"[{_S}]*+=[{_S}]*+", rf""""[^"]*+"?|'[^']*+'?|[^{_S}>]*+"""
ATTRIBUTE = rf"(?:[{_S}/]*+{ATTRIBUTE_NAME}(?:{EQUALS}(?:{VALUE}))?+)"
TAG_END = rf"[{_S}/]*+(?:>|\Z)"
COMMENT = r"<!--(?:-?>|.*?(?:--!?>|\Z))|<[!?][^>]*+>?"


def whole(*names: str, attributes: str = "") -> str:
    """The pattern of a comment, or of one of these elements up to its first end tag."""
    elements = (
        rf"<(?i:{name})(?=[{_S}/>]){attributes}(?:[^<]++|<(?!/(?i:{name})[{_S}/>]))*+(?:</[^>]*+>?)?" for name in names
    )
    return "|".join([*elements, COMMENT])


_FEW_ATTRIBUTES = rf"{ATTRIBUTE}{{0,{MAX_ATTRIBUTES}}}+"
_RAW_TEXT = ("script", "style", "textarea", "title", "iframe", "noframes", "noembed", "xmp")
_RAW_ELEMENT = whole(*_RAW_TEXT, attributes=rf"{_FEW_ATTRIBUTES}[{_S}]*+>")
_LAST_END_TAG = r"</(?i:body|html)\s*+>"
# Each match is markup that the parser can take as it is, then an early </body> or </html>, or the start of a tag with
# more than MAX_ATTRIBUTES attributes.
_UNFIT = lazy(
    rf"((?:[^<]++|(?!{_LAST_END_TAG})</(?:{NAME}{ATTRIBUTE}*+{TAG_END}|[^>]*+>?)|{_RAW_ELEMENT}"
    rf"|<{NAME}{_FEW_ATTRIBUTES}{TAG_END}|<(?![a-zA-Z/]))*+(?:(?:{_LAST_END_TAG}\s*+)++\Z)?+)"
    rf"(?:({_LAST_END_TAG}(?:\s*+{_LAST_END_TAG})*+)|(<{NAME}{_FEW_ATTRIBUTES}){ATTRIBUTE}*+|\Z)".encode(),
    re.S,
)
# Each match is a stretch of tags and text, then a comment or an element of raw text.
_UP_TO_RAW = lazy(
    rf"((?:[^<]++|(?!{_RAW_ELEMENT})<(?:/?{NAME}{ATTRIBUTE}*+{TAG_END})?+)*+)((?:{_RAW_ELEMENT})?+)".encode(), re.S
)
_RAW_START = lazy(rf"<(?!(?i:script|style))({NAME}){ATTRIBUTE}*+{TAG_END}".encode())
_ENTITY, _CONTROL = lazy(rb"&(\w{1,32}+;)"), lazy(rb"[\x01-\x08\x0b\x0e-\x1f]")
_END_TAG = lazy(rf"({whole(*_RAW_TEXT)})|</[a-zA-Z][^<>]*+>?".encode(), re.S)


class Parsed(NamedTuple):
    root: Any  # the `html` element, which may hold text outside `body`
    problem: str | None  # why a part of the page is not in the tree


def parse(html: str, url: str | None = None, *, parser: Any = None, **options: bool) -> Parsed:
    """`options` are those of lxml's `HTMLParser`. `parser` is a subclass of it, for other classes of elements."""
    from lxml import etree  # a scan for links needs no tree

    # libxml2 drops what follows an early </body> or </html>, and browsers keep it, so they become an end tag that is
    # ignored. With nothing in their place, what stands on both sides could join into a tag.
    parts = _UNFIT.findall(html.encode(errors="replace").replace(b"\0", b""))
    reader = (parser or etree.HTMLParser)(encoding="utf-8", huge_tree=True, **options)
    markup = b"".join(fit + (ends and b"</no-end>") + crowded for fit, ends, crowded in parts)
    markup = markup if etree.LIBXML_VERSION >= (2, 14) else _as_html4(markup)
    root = etree.fromstring(markup, reader, base_url=url)
    problem = "too many attributes" if any(crowded for *_, crowded in parts) else None
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in reader.error_log):
        problem = TOO_DEEP
    return Parsed(reader.makeelement("html") if root is None else root, problem)


def _as_html4(markup: bytes) -> bytes:
    """For the libxml2 in lxml's Windows wheels, which lacks HTML5's entities and most of its elements of raw text."""
    markup = _CONTROL.sub("\ufffd".encode(), markup.replace(b"\f", b" "))  # it would drop these, and join the words
    return b"".join(_with_numbers(plain) + _escaped(raw) for plain, raw in _UP_TO_RAW.findall(markup))


def _with_numbers(markup: bytes) -> bytes:
    def numbered(entity: re.Match[bytes]) -> bytes:
        return b"".join(b"&#%d;" % ord(character) for character in html5.get(entity[1].decode(), "")) or entity[0]

    return _ENTITY.sub(numbered, markup)


def _escaped(element: bytes) -> bytes:
    if not (start := _RAW_START.match(element)):
        return element
    name, text = start[1].lower(), element[start.end() :]
    text = _with_numbers(text) if name in (b"textarea", b"title") else text.replace(b"&", b"&amp;")
    return start[0] + re.sub(rf"(?i)<(?!/{name.decode()}[{_S}/>])".encode(), b"&lt;", text)


def without_end_tags(markup: bytes) -> bytes:
    """For markup that overruns the parser of links, which compares each stray end tag with every open element.

    Those that end raw text stay, so every link is still found. A link's text may run on.
    """
    return _END_TAG.sub(rb"\1", markup)
