"""Removes what one page says more than once: copies of its parts, and the labels of its buttons."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from crawler_project.text.asides import set_aside
from crawler_project.text.paragraphs import Paragraph, holders
from crawler_project.text.tree import BLOCKS, HEADINGS, Element, holds, size_of, within

LABEL = 45  # bytes; the size limit of a label or a short heading
_MOST_LINES = 100
_DOWNLOAD = re.compile(r"\.(?!s?html?|php|aspx?|jsp)[a-z]\w{1,3}$", re.I)
_SPOKEN = re.compile("sr-only|visually-?hidden|screen-?reader", re.I)
PRICE = re.compile(r"[$€£¥￥] ?\d|\d ?[€元]")


def lines_of(main: Element, found: list[Paragraph]) -> dict[Element, list[Paragraph]]:
    """Each box's paragraphs, up to `_MOST_LINES`. A box with more is too long to be a copy or a form."""
    lines: dict[Element, list[Paragraph]] = {box: [] for box in holders(main, found)}
    for line in found:
        box = line.block
        while box in lines and len(lines[box]) < _MOST_LINES:
            lines[box].append(line)
            box = box.getparent()
    return lines


def drop_copies(root: Element, found: list[Paragraph]) -> None:
    """Erases repeated boxes, such as the mobile copy of a desktop section, or a reply's quotation of a post."""
    texts = {line.block: line.text for line in found}
    places: defaultdict[tuple[str, ...], dict[Element, Element]] = defaultdict(dict)
    for box, lines in lines_of(root, found).items():
        if len(lines) < _MOST_LINES and sum(line.size for line in lines) >= LABEL:
            places[tuple(texts[line.block] for line in lines)].setdefault(lines[0].block, box)
    for alike in (list(boxes.values()) for boxes in places.values() if 1 < len(boxes) < 4):  # more are deliberate
        original = next((box for box in alike if not _is_quoted(box)), alike[0])
        for box in alike if within(original, "html") and size_of(original) else ():
            # A paragraph or a list that stands among others was written twice on purpose.
            is_copy = box is not original and (box.tag in ("div", "section", "article", "header") or _is_quoted(box))
            if is_copy and not holds(box, "pre", "h1") and not _is_data(box):
                set_aside(box)


def _is_quoted(box: Element) -> bool:
    return box.tag == "blockquote" or within(box, "blockquote")


def _is_data(box: Element) -> bool:
    return box.tag in ("pre", "h1", "td", "th", "tr") or within(box, "pre")


def drop_labels(found: list[Paragraph]) -> None:
    drop_lines([*_actions(found), *_echoes(found)])


def _actions(found: list[Paragraph]) -> list[Paragraph]:
    """Links such as "Reply" or "Add to cart": the same words lead to another place each time, or to none."""
    links: defaultdict[str, list[Paragraph]] = defaultdict(list)
    for line in found:
        is_label = line.linked == line.size < LABEL and line.block.tag not in ("li", *HEADINGS)
        if is_label and not any(map(str.isdigit, line.text)):
            links[line.text].append(line)
    return [line for lines in links.values() if len(lines) > 2 and _are_actions(lines) for line in lines]


def _are_actions(lines: list[Paragraph]) -> bool:
    hrefs = [link.get("href", "#") for line in lines for link in line.block.iter("a")]
    if any(map(_DOWNLOAD.search, hrefs)):
        return False
    return len(set(hrefs)) > 2 or any(href.startswith(("#", "javascript:")) for href in hrefs)


def _echoes(found: list[Paragraph]) -> Iterator[Paragraph]:
    """Labels for screen readers, and lines that repeat the previous line in a different container."""
    for before, line in pairwise(found):
        is_repeated = line.text == before.text and line.block.getparent() is not before.block.getparent()
        is_spoken = line.size < LABEL and _SPOKEN.search(line.block.get("class", "")) and not PRICE.search(line.text)
        if is_spoken or (is_repeated and line.size > 12 and not line.linked and not within(line.block, "table")):
            yield line


def drop_lines(lines: list[Paragraph], *, cells: bool = False) -> None:
    for line in lines:
        block = line.block
        if (not _is_data(block) or (cells and block.tag in ("td", "th"))) and not holds(block, *BLOCKS):
            set_aside(block)
