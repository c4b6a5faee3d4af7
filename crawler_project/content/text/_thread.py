"""Narrows a thread to its posts, each with its author's name and its date."""

import re
from collections import Counter, defaultdict

from crawler_project.content.text import genre
from crawler_project.content.text._clutter import FEWEST_LINES, drop_lines
from crawler_project.content.text.paragraphs import Paragraph, holders, paragraphs
from crawler_project.content.text.surroundings import names_of
from crawler_project.content.text.tree import Element

_AUTHOR = re.compile("auth|user|name|poster|member|profile|space|uid|/u/", re.I)
_DIGITS = re.compile(r"\d+")
_LONGEST_NAME, _LONGEST_DATE = 30, 60


def drop_furniture(main: Element) -> None:
    """Ranks, counters and buttons stand in boxes of a kind that never holds prose, unlike the shortest reply."""
    found = paragraphs(main)
    if len(found) < FEWEST_LINES or not (written := _written(main, found)):
        return
    counts = Counter(line.text for line in found)
    last = max(number for number, line in enumerate(found) if line.block in written)
    furniture, named, dated = [], False, False
    for number, line in enumerate(found):
        if line.block in written:
            named = dated = False
        elif number < last and not dated and line.size < _LONGEST_DATE and genre._DATE.search(line.text):
            dated = True
        elif number < last and not named and _may_be_name(line):
            named = True
        elif line.linked or counts[line.text] > 1 or _DIGITS.search(line.text):
            furniture.append(line)
    drop_lines(furniture)


def _written(main: Element, found: list[Paragraph]) -> set[Element]:
    """All that is within the kinds of box that hold prose. Nothing if no kind is repeated, as that of posts is."""
    parents = holders(main, found)
    nearest: dict[Element, Element] = {main: main}  # the closest box that has a class
    for box, parent in parents.items():
        nearest[box] = box if box.get("class") and box.tag not in ("p", "ul", "ol") else nearest[parent]
    boxes: defaultdict[tuple[str, str], set[Element]] = defaultdict(set)
    for line in found:
        if line.prose and not _is_dateline(line):
            boxes[_kind(nearest[line.block])].add(nearest[line.block])
    if all(len(alike) < 2 for alike in boxes.values()):
        return set()
    written = {line.block for line in found if nearest[line.block] is main and _kind(main) in boxes}
    inside: set[Element] = set()
    for box, parent in parents.items():
        if parent in inside or (nearest[box] is box and _kind(box) in boxes):
            inside.add(box)
    return written | inside


def _is_dateline(line: Paragraph) -> bool:
    return line.size < 100 and len(_DIGITS.findall(line.text)) > 2


def _kind(box: Element) -> tuple[str, str]:
    return box.tag, _DIGITS.sub("", " ".join(box.get("class", "").split()[:2]))


def _may_be_name(line: Paragraph) -> bool:
    if not 1 < line.size <= _LONGEST_NAME or not any(map(str.isalpha, line.text)):
        return False
    links = [f"{names_of(link)} {link.get('href')}" for link in line.block.iter("a", "span")]
    return bool(_AUTHOR.search(" ".join([names_of(line.block), names_of(line.block.getparent()), *links])))
