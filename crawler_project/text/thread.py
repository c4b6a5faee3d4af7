"""Narrows a thread to its posts, each with its author's name and its date."""

import re
from collections import Counter, defaultdict
from itertools import groupby

from crawler_project.text import genre
from crawler_project.text.clutter import FEWEST_LINES
from crawler_project.text.paragraphs import Paragraph, holders, paragraphs
from crawler_project.text.repeats import drop_lines
from crawler_project.text.surroundings import names_of
from crawler_project.text.tree import HEADINGS, Element

_NAME = re.compile(r"(?:author|poster|user|name|nick)(?![-_]?[a-z])", re.I)
_PROFILE = re.compile(r"author|user|name|member|profile|people|uid\b|/u/|/@", re.I)
_COUNTER = re.compile(r"[\W\d]{1,5}|.*[:：] ?[\d,.]+|[\d,.]+ ?(?:[k万]| \w+)")
_DIGITS = re.compile(r"\d+")
_LONGEST_NAME, _LONGEST_DATE = 30, 80
_SIGNING_LINES = 6  # lines after the last post in which its author and date are looked for


def drop_furniture(main: Element) -> None:
    """Erases user ranks, counters and buttons. Unlike short replies, they are in kinds of box that never hold prose."""
    found = paragraphs(main)
    if len(found) < FEWEST_LINES or not (written := _written(main, found)) or _is_index(found, written):
        return
    counts = Counter(line.text for line in found)
    gaps = [list(lines) for is_written, lines in groupby(found, lambda line: line.block in written) if not is_written]
    last = found[-1]
    for gap in gaps:
        # Some forums sign a post below it, but further below the last one are only other threads.
        wanted = _credits(gap[:_SIGNING_LINES] if gap[-1] is last else gap)
        furniture = [line for line in gap if line.linked or counts[line.text] > 1 or _DIGITS.search(line.text)]
        # Older forums are laid out in tables.
        drop_lines([line for line in furniture if line.block not in wanted], cells=True)


def _credits(gap: list[Paragraph]) -> set[Element]:
    """The lines to keep between two posts: names, titles and the last date. Earlier dates are join dates."""
    names = {line.text: line for line in gap if _may_be_name(line) or _is_title(line)}
    dates = [line for line in gap if line.size < _LONGEST_DATE and genre.DATE.search(line.text)]
    return {line.block for line in (*names.values(), *dates[-1:])}


def _is_index(found: list[Paragraph], written: set[Element]) -> bool:
    """Whether the page is a list of topics: mostly links, or excerpts that each have a linked title."""
    last = max(number for number, line in enumerate(found) if line.block in written)
    titles = [line for line in found[:last] if line.linked > _LONGEST_NAME and line.block not in written]
    is_titled = len({line.text for line in titles if not _DIGITS.search(line.text)}) > 4
    return is_titled or sum(line.size for line in found if line.block in written) < sum(line.linked for line in found)


def _written(main: Element, found: list[Paragraph]) -> set[Element]:
    """The elements in post bodies, which are the kinds of box that hold prose. Empty if no such kind repeats."""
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


def _is_title(line: Paragraph) -> bool:
    return line.block.tag in HEADINGS and line.size > 10 and not line.text.startswith("Re:")


def _is_dateline(line: Paragraph) -> bool:
    return line.size < 100 and len(_DIGITS.findall(line.text)) > 2


def _kind(box: Element) -> tuple[str, str]:
    return box.tag, _DIGITS.sub("", " ".join(box.get("class", "").split()[:2]))


def _may_be_name(line: Paragraph) -> bool:
    if not 1 < line.size <= _LONGEST_NAME or _COUNTER.fullmatch(line.text) or line.block.tag == "dd":
        return False
    block = line.block
    if line.linked:
        return any(_PROFILE.search(f"{names_of(link)} {link.get('href')}") for link in block.iter("a"))
    return any(_NAME.search(names_of(element)) for element in (block, *block.iter("span")))
