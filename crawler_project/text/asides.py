"""What a page says beside its main text: comments, captions, side boxes. Search finds these too, but ranks them lower.

Choosing the main text empties the other elements. `set_aside` does so, and leaves their words on them as an attribute.
"""

import json
import re
from collections.abc import Sequence, Set

from lxml import etree

from crawler_project.text.escaping import is_raised_for_looks, one_line, scripted
from crawler_project.text.tree import BLOCKS, HEADINGS, Element, erase, within

_KEPT = "Aside"  # no page has this attribute, since the parser writes names in lower case
_LINES = frozenset({*HEADINGS, "p", "li", "dt", "dd", "td", "th", "br", "pre"})  # these make no box of their own
_WORD = re.compile(r"\w")
_MENUS = ("navigation", "menu", "menubar")
_LEADS_AWAY = re.compile("nofollow|ugc|external")  # as links in comments are marked


def set_aside(element: Element) -> None:
    """Empties the element like `erase`, but `asides_of` will still give its text."""
    boxes = _Reader().boxes_in(element)
    erase(element)
    if boxes:
        element.set(_KEPT, json.dumps(boxes))


def _kept_within(parts: Sequence[Element]) -> list[str]:
    """What was set aside within the main text, and the descriptions of its pictures."""
    boxes = [box for part in parts for kept in part.xpath(f".//@{_KEPT}") for box in json.loads(kept)]
    return boxes + [one_line(image.get("alt", "")) for part in parts for image in part.iter("img")]


def asides_of(root: Element, parts: Sequence[Element], said: Set[str]) -> list[str]:
    """The text of each box that is not in `parts`, with a line for each paragraph. Lines in `said` are left out."""
    inner = _kept_within(parts)
    for part in parts:
        erase(part)
    boxes = (box.split("\n") for box in dict.fromkeys(inner + _Reader().boxes_in(root)))
    return [text for lines in boxes if (text := "\n".join(line for line in lines if line and line not in said))]


class _Reader:
    """Leaves out menus, and lines that are only links: they name other pages, which are found by their own words."""

    def __init__(self) -> None:
        self._boxes: list[str] = []
        self._lines: list[str] = []
        self._pieces: list[tuple[str, bool]] = []  # of the line so far, each with whether it is in a link
        self._link: Element | None = None

    def boxes_in(self, root: Element) -> list[str]:
        walker = etree.iterwalk(root, ("start", "end"))
        for event, element in walker:
            if (tag := element.tag) in BLOCKS or tag == "br":
                self._end_line(ends_box=tag not in _LINES, is_code=tag == "pre" and event == "end")
            if event == "end":
                self._link = None if element is self._link else self._link
                self._add(element.tail if element is not root else None)
            elif tag in ("nav", "button") or element.get("role") in _MENUS:
                walker.skip_subtree()
            else:
                self._enter(element)
        self._end_line(ends_box=True)
        return self._boxes

    def _enter(self, element: Element) -> None:
        if kept := element.get(_KEPT):
            self._boxes += json.loads(kept)
        if element.tag == "a" and _names_a_page(element):
            self._link = element
        text = element.text
        if element.tag in ("sub", "sup") and text and not is_raised_for_looks(text):
            text = scripted(element.tag, text)
        self._add(text)

    def _add(self, text: str | None) -> None:
        if text:
            self._pieces.append((text, self._link is not None))

    def _end_line(self, *, ends_box: bool, is_code: bool = False) -> None:
        if any(not is_linked and _WORD.search(text) for text, is_linked in self._pieces):
            text = "".join(text for text, _ in self._pieces)
            self._lines += map(one_line, text.split("\n") if is_code else [text])
        self._pieces.clear()
        if ends_box and self._lines:
            self._boxes.append("\n".join(self._lines))
            self._lines = []


def _names_a_page(link: Element) -> bool:
    href = link.get("href")
    if href is None or href.startswith(("mailto:", "tel:")):
        return False
    return not (_LEADS_AWAY.search(link.get("rel", "")) or within(link, "figcaption"))
