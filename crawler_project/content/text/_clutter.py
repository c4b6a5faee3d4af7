"""Clears a shop's, a listing's or a thread's page of what is there to be clicked, and of what leads elsewhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from crawler_project.content.text import article, genre, names
from crawler_project.content.text.metadata import Stated
from crawler_project.content.text.paragraphs import Paragraph, holders, paragraphs, remaining, totals
from crawler_project.content.text.surroundings import is_note, names_of
from crawler_project.content.text.tree import (
    BLOCKS,
    HEADINGS,
    Element,
    erase,
    holds,
    lineage,
    raw_text,
    size_of,
    within,
)

FEWEST_LINES = 15  # a shorter page has little to gain, and much to lose
_LABEL = 45  # a label or a short heading is no larger
_TEXT_A_CONTROL = 100
_LONG_LABEL, _LONG_TEXT = 300, 700
_MOST_LINES = 100
_ELSEWHERE = re.compile(
    r"^(?:related|similar|suggested|recommended|you (?:may|might)|more (?:from|like|to)|read next)\b"
    r"|also (?:like|bought|viewed)|^相关|^相似|^猜你|推荐\W*$|^推荐(?:阅读|文章)|都在看",
    re.I,
)
_REVIEWS = re.compile(r"review|rating|评", re.I)
_PRICE = re.compile(r"[$€£¥￥] ?\d|\d ?[€元]")


def drop_clutter(main: Element, headline: Element | None, page: Stated) -> None:
    found = paragraphs(main)
    if len(found) < FEWEST_LINES:
        return
    kept = set(lineage(headline))
    # Reviews are to a product what comments are to an article, unless the page is about them.
    is_reviewed = not page.article and not _REVIEWS.search(page.facts["title"] or "")
    for find in (partial(_side_boxes, is_reviewed=is_reviewed), partial(_edges, headline=headline)):
        for box in list(find(_Boxes(main, found))):
            if box not in kept and not article._is_reference(box):
                erase(box)
        found = remaining(main, found)
    drop_copies(main, found)
    drop_lines(_actions(remaining(main, found)))


class _Boxes:
    """The elements that hold text, with how much of each kind."""

    def __init__(self, main: Element, found: list[Paragraph]) -> None:
        self.main, self.lines = main, _lines_of(main, found)
        self.size = totals(main, found, lambda line: line.size)
        self.prose = totals(main, found, lambda line: line.prose)
        self.linked = totals(main, found, lambda line: line.linked)

    def leads_away(self, box: Element) -> bool:
        return self.linked[box] * 4 > self.size[box]


def _lines_of(main: Element, found: list[Paragraph]) -> dict[Element, list[Paragraph]]:
    """Each box's first lines. Those of a long one are too many to be a copy or a form."""
    lines: dict[Element, list[Paragraph]] = {box: [] for box in holders(main, found)}
    for line in found:
        box = line.block
        while box in lines and len(lines[box]) < _MOST_LINES:
            lines[box].append(line)
            box = box.getparent()
    return lines


def _side_boxes(boxes: _Boxes, *, is_reviewed: bool) -> Iterator[Element]:
    """Forms, and what is marked, named or headed as something beside the page's own matter."""
    controls = Counter(
        box
        for control in boxes.main.iter("input", "select", "textarea")
        if control.get("type") != "hidden" and control.get("disabled") is None
        for box in islice(control.iterancestors(), 12)
    )
    for box in boxes.lines:
        if box.tag in ("td", "th", "tr", "tbody"):
            continue
        words = names._asides(names_of(box))
        are_reviews = is_reviewed and "review" in words and boxes.prose[boxes.main] - boxes.prose[box] > _LONG_LABEL
        is_minor = boxes.size[box] * 2 <= boxes.size[boxes.main]
        if are_reviews or (is_minor and _is_beside(box, boxes, words - {"review"}, controls[box])):
            yield box


def _is_beside(box: Element, boxes: _Boxes, words: frozenset[str], controls: int) -> bool:
    size, prose, label = boxes.size[box], boxes.prose[box], boxes.lines[box][0]
    if words - names._FILTERS or (words and prose * 2 < size) or _is_marked(box):
        return True
    if size < _TEXT_A_CONTROL * controls and prose < _LONG_LABEL and not _is_entry(box):
        return True
    return label.size < _LABEL and not label.linked and boxes.leads_away(box) and bool(_ELSEWHERE.search(label.text))


def _is_marked(box: Element) -> bool:
    is_marked = box.tag in ("aside", "footer") or box.get("role") == "complementary"
    return is_marked and not is_note(box) and not within(box, "blockquote", "article", "li")


def _is_entry(box: Element) -> bool:
    """A card may have a control too, but also a title or a price."""
    return any(holds(heading, "a") for heading in box.iter(*HEADINGS)) or bool(_PRICE.search(raw_text(box)))


def _edges(boxes: _Boxes, *, headline: Element | None) -> Iterator[Element]:
    """What stands before the headline, and the links around the box that holds nearly all of a long text."""
    main, size, prose = boxes.main, boxes.size, boxes.prose
    if headline in boxes.lines:
        path = lineage(headline)
        before = [other for box in path[: path.index(main)] for other in box.itersiblings(preceding=True)]
        if sum(prose[box] for box in before) <= 0.3 * prose[main] and sum(size[box] for box in before) * 2 < size[main]:
            yield from before
    if prose[main] > _LONG_TEXT:
        for box in boxes.lines:
            if prose[box] >= 0.9 * prose[main] and size[box] > 0.4 * size[main] and box.tag not in ("p", "td", "li"):
                others = (other for other in box.getparent() if genre._shape(other) != genre._shape(box))
                yield from (other for other in others if boxes.leads_away(other) and not _has_entries(other))


def _has_entries(box: Element) -> bool:
    titles = [heading for heading in box.iter(*HEADINGS) if holds(heading, "a") or within(heading, "a")]
    return len(titles) > 2 or bool(_PRICE.search(raw_text(box)))


def drop_copies(root: Element, found: list[Paragraph]) -> None:
    """A page often has a part twice, for wide and for narrow screens, and a reply quotes what it answers."""
    texts = {line.block: line.text for line in found}
    places: defaultdict[tuple[str, ...], dict[Element, Element]] = defaultdict(dict)
    for box, lines in _lines_of(root, found).items():
        if len(lines) < _MOST_LINES and sum(line.size for line in lines) >= _LABEL:
            places[tuple(texts[line.block] for line in lines)].setdefault(lines[0].block, box)
    for first, *others in (boxes.values() for boxes in places.values()):
        # What every entry says is no copy, and neither is a refrain.
        for box in others if len(others) < 3 and within(first, "html") and size_of(first) else ():
            is_refrain = box.tag in ("p", "li") and box.getparent() is first.getparent()
            if not is_refrain and not holds(box, "pre", "h1") and not _is_data(box):
                erase(box)


def _is_data(box: Element) -> bool:
    return box.tag in ("pre", "h1", "td", "th", "tr") or within(box, "pre")


def _actions(found: list[Paragraph]) -> list[Paragraph]:
    """Links such as "Reply" or "Add to cart": the same words lead to another place each time, or to none."""
    links: defaultdict[str, list[Paragraph]] = defaultdict(list)
    for line in found:
        if line.linked == line.size < _LABEL and not any(map(str.isdigit, line.text)):
            links[line.text].append(line)
    return [line for lines in links.values() if len(lines) > 2 and _are_actions(lines) for line in lines]


def _are_actions(lines: list[Paragraph]) -> bool:
    hrefs = [link.get("href", "#") for line in lines for link in line.block.iter("a")]
    return len(set(hrefs)) > 2 or any(href.startswith(("#", "javascript:")) for href in hrefs)


def drop_lines(lines: list[Paragraph]) -> None:
    for line in lines:
        block = line.block
        if not _is_data(block) and not holds(block, *BLOCKS):
            erase(block)
