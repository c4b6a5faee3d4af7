"""Parses a page within bounds, and answers the common questions about its elements."""

import re
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any

from lxml import etree

from crawler_project.text.masked import unmask
from crawler_project.text.model import Unreadable
from crawler_project.web import markup

Element = Any  # one of lxml's

MAX_CHARACTERS = 16_000_000
MAX_TAGS = 600_000  # each stray end tag costs a search of all open elements
_SAFE_DEPTH = 64
_IS_DEEP = etree.XPath(f"boolean({'/*' * _SAFE_DEPTH})")
_MAX_WORK = 100_000_000  # characters times depth
_SPACE = b" \t\n\r\f"
_LINK_SAMPLE = 100

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = frozenset({
    *HEADINGS, "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog",
    "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "html",
    "legend", "li", "main", "menu", "nav", "noframes", "ol", "p", "pre", "section", "summary", "table", "td", "th",
    "tr", "ul",
})  # fmt: skip

_PLACE = re.compile(r"(?P<prefix>.*)(?P<kind>[BP]):(?P<number>[\da-f]+)|pl-(?P<solid>.+)")
# Comments mark where a placeholder starts and ends. The parser drops comments, so `assembled` turns them into tags.
_BOUNDARY = re.compile(r"<!--(?:(?P<start>\$[?!]?)|/\$|pl-[\w-]+)-->")
_WAITING = ("<!--$?-->", '<template id="pl-')
_MOST_PARTS = 500  # each move walks what is moved


def parse(html: str) -> Element:
    """The `html` element, which may hold text outside `body`. Raises Unreadable past a limit."""
    if len(html) > MAX_CHARACTERS or (len(html) > MAX_TAGS and html.count("<") > MAX_TAGS):
        raise Unreadable("too large")
    root, problem = markup.parse(html, remove_comments=True, remove_pis=True, collect_ids=False)
    if problem or _is_too_deep_for(root, html):
        raise Unreadable(problem or markup.TOO_DEEP)
    unmask(root, html)
    return root


def _is_too_deep_for(root: Element, html: str) -> bool:
    """Measuring an element reads all the text within it, so the depth limit falls as the page grows."""
    deepest = min(max(_SAFE_DEPTH, _MAX_WORK // max(1, len(html))), markup.MAX_DEPTH)
    return html.count("<") > deepest and _IS_DEEP(root) and any(depth > deepest for depth in _depths(root))


def _depths(root: Element) -> Iterator[int]:
    """By a walk, since the libxml2 in lxml's Windows wheels refuses an XPath of a thousand steps."""
    return accumulate(1 if event == "start" else -1 for event, _ in etree.iterwalk(root, ("start", "end")))


def raw_text(element: Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def text_of(element: Element) -> str:
    return " ".join(raw_text(element).split())


def size(text: str) -> int:
    """In UTF-8 bytes less white space, so that a Chinese character weighs about as much as the letters it equals."""
    return len(text.encode().translate(None, _SPACE))


def size_of(element: Element) -> int:
    return len(etree.tostring(element, method="text", encoding="utf-8", with_tail=False).translate(None, _SPACE))


def link_share(element: Element) -> float:
    """The fraction of the element's text that is in links. With many links, it is estimated from the first ones."""
    sample = [size_of(link) for link in islice(element.iter("a"), _LINK_SAMPLE) if link.get("href") is not None]
    scale = element.xpath("count(.//a[@href])") / len(sample) if len(sample) > _LINK_SAMPLE // 2 else 1
    return sum(sample) * scale / max(1, size_of(element))


def holds(element: Element, *tags: str) -> bool:
    return next(element.iterdescendants(*tags), None) is not None


def within(element: Element, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def lineage(element: Element | None) -> list[Element]:
    """The element, then its ancestors."""
    return [] if element is None else [element, *element.iterancestors()]


def erase(element: Element) -> None:
    """Empties the element but keeps it, so that it still separates the text around it and tables keep their columns."""
    element.clear(keep_tail=True)


def erase_all(root: Element, *tags: str) -> None:
    """lxml's `strip_elements` would leave runs of text nodes, which take quadratic time to read."""
    for element in list(root.iterdescendants(*tags)):
        erase(element)


def assembled(html: str) -> Element:
    """Puts together a page that was sent out of order, as its first scripts would. Raises Unreadable past a limit.

    React and Solid send a placeholder such as "Loading…" after an empty `template`, and the real content later, hidden.
    """
    if not any(sign in html for sign in _WAITING) and '<template id="P:' not in html:
        return parse(html)
    root = parse(_BOUNDARY.sub(lambda mark: f"<template data-depth={1 if mark['start'] else -1}></template>", html))
    by_id = {element.get("id"): element for element in root.iter() if element.get("id")}
    places = [found for template in root.iter("template") if (found := _PLACE.fullmatch(template.get("id", "")))]
    for found in places[:_MOST_PARTS]:
        place, part = by_id[found[0]], by_id.get(found["solid"] or f"{found['prefix']}S:{found['number']}")
        if part is None or part is place or part in place.iterancestors():
            continue
        if found["kind"] != "P":
            _drop_stand_in(place)
        place.tag, place.text = "slot", part.text
        place.extend(list(part))
        part.text = None
    return root


def _drop_stand_in(place: Element) -> None:
    depth, stand_in = 0, list[Element]()
    for sibling in place.itersiblings():
        depth += {"1": 1, "-1": -1}.get(sibling.get("data-depth"), 0) if sibling.tag == "template" else 0
        if depth < 0:
            for element in stand_in:
                erase(element)
            for element in (place, *stand_in):
                element.tail = None
            return
        stand_in.append(sibling)
